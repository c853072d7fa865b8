"""What was found of some groups, in words."""

from ...cluster.groups.search import Findings
from ...cluster.groups.verdict import NONE, SEPARATE

_SMALLEST_P = 0.001  # that is written out


def evidence(findings: Findings) -> str:
    """Why the verdict is what it is."""
    verdict = findings.verdict
    if verdict is None or verdict.name == NONE:
        return "rows that the search had not seen do not clearly thin out between them"
    p = f"p < {_SMALLEST_P}" if verdict.p_value < _SMALLEST_P else f"p = {verdict.p_value:.1g}"
    thinning = f"rows that the search had not seen are {verdict.depth:.0%} as dense as beside it"
    crossing = f"{findings.cut:.1%} of nearest neighbours are in another group"
    where = "in the gap" if verdict.name == SEPARATE else "at the clearest border"
    return f"{where}, {thinning} ({p}), and {crossing}"

"""What was found of some groups, in words."""

from ..cluster.groups.search import Findings
from ..cluster.groups.verdict import NONE, SEPARATE

_SMALLEST_P = 0.001  # that is written out


def evidence(findings: Findings) -> str:
    """Why the verdict is what it is."""
    verdict = findings.verdict
    if verdict is None or verdict.name == NONE:
        return "rows set aside do not clearly thin out between them"
    p = f"p < {_SMALLEST_P}" if verdict.p_value < _SMALLEST_P else f"p = {verdict.p_value:.1g}"
    thinning = f"rows set aside thin out to {verdict.depth:.0%} at the clearest border ({p})"
    if verdict.name == SEPARATE:
        return f"{thinning}, and hardly any row has a near neighbour in another group"
    return f"{thinning}, but some groups touch"

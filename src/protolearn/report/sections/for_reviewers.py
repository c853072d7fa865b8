"""What a reviewer asks of a validated model: against what, where, and with how many rows."""

from ...runtime.wording import counted_as, listed
from ...studies.fit.study import FitStudy
from ...targets.scores import Score, Scores
from ..html.page import Element, Section
from ..html.tables import table
from . import scoring

_LISTED = 12  # columns, the leading ones; a longer table would bury them
_AS_WELL = 0.03  # a larger lead that is uncertain shows too few rows, and no equal
_SITE_COSTS = 0.02  # of the performance, from which the score within sites is worth the first lines


def _in_words(lead: Score) -> str:
    if lead.low > 0:
        return "ours is better"
    return "ours is worse" if lead.high < 0 else "these rows cannot tell them apart"


def first_lines(study: FitStudy, has_skill: bool) -> list[str]:
    """What changes how the score is to be read."""
    checks = study.evidence
    name = checks.performance_name
    said = []
    single = checks.single
    if single and has_skill and single.lead.low <= 0:
        scores = f"{single.performance.alone}, against {checks.performance.alone} with all ({name})"
        if single.lead.value <= _AS_WELL:
            said.append(f'"{single.name}" alone does as well: {scores}.')
        else:
            said.append(f'These rows cannot show that "{single.name}" alone does worse: {scores}.')
    sites = checks.sites
    if sites and not study.roles.site:
        said.append(f'Within each "{sites.name}", the {name} is {sites.within}.')
        if sites.within.value < checks.performance.value - _SITE_COSTS:
            said[-1] += " The rest comes from differences between them; --site validates that way."
    if added := checks.added:
        said.append(
            f"Beyond {listed(added.named)} ({name} {added.alone.alone}), the other columns add "
            f"{added.gain}."
        )
    if checks.p_value is not None:
        said.append(
            f"Permutation test: p = {checks.p_value:.2g}, from {checks.permutations:,} shuffles."
        )
    return said


def _comparison(study: FitStudy) -> list[Section]:
    checks = study.evidence
    leads = dict(study.differences)
    if single := checks.single:
        leads[f'the best single column, "{single.name}"'] = single.lead
    if added := checks.added:
        leads[f"only {listed(added.named)}"] = added.gain
    if not leads:
        return []
    lines = [[name, scoring.bracketed(lead), _in_words(lead)] for name, lead in leads.items()]
    head = ["against", f"our lead in {checks.performance_name} (95% interval)", "in plain words"]
    parts = [table("Paired differences, on the same rows.", head, lines)]
    if study.comparison:
        rows: dict[tuple[str, ...], Scores] = {
            (model,): scores for model, scores in study.comparison.items()
        }
        parts.append(
            scoring.scores_grid(study.held.target, "All scores.", ["model"], rows, study.fewest)
        )
    if added and added.relevances:
        shares = [[name, f"{share:.0%}"] for name, share in added.relevances.items()]
        caption = "The relevances within what the other columns add."
        parts.append(table(caption, ["column", "share"], shares, (_LISTED, "columns")))
    text = (
        f"All were validated on the same folds. This model's {checks.performance_name} is "
        f"{checks.performance}."
    )
    if not study.comparison:
        curve = ", and shows whether more rows would help" if checks.plan.is_random else ""
        text += f" --compare adds more{curve}."
    return [Section("Beside other models", text, parts, is_open=bool(study.comparison or added))]


def _sites(study: FitStudy) -> list[Section]:
    sites = study.evidence.sites
    if not sites:
        return []
    parts: list[Element] = [scoring.subgroups_grid(study.held, sites.name, study.fewest)]
    text = f'Within each "{sites.name}", the {study.evidence.performance_name} is {sites.within}.'
    if sites.differ:
        lines = [[name, f"{share:.0%}"] for name, share in sites.differ.items()]
        caption = f"{counted_as(len(sites.differ), 'column differs', 'columns differ')} by site."
        head = ["column", "variance between sites"]
        parts.append(table(caption, head, lines, (_LISTED, "columns")))
    else:
        text += " No column clearly differs."
    return [Section("Site by site", text, parts, is_open=bool(study.roles.site))]


def _learning(study: FitStudy) -> list[Section]:
    checks = study.evidence
    if len(checks.curve) < 2:
        return []
    (few, before), (many, after) = list(checks.curve.items())[-2:]
    gain = after.value - before.value
    standard_error = (after.high - after.low) / 4  # a 95% interval is about four of them wide
    text = (
        f"From {few:,} to {many:,} training rows, the {checks.performance_name} went from "
        f"{before.alone} to {after.alone}. "
    )
    if gain > standard_error:
        text += "It still rises, so more rows would help."
    else:
        text += "That is within its uncertainty, so more rows would mainly narrow the interval."
    lines = [[f"{rows:,}", scoring.bracketed(score)] for rows, score in checks.curve.items()]
    grid = table("With 95% intervals.", ["training rows", checks.performance_name], lines)
    return [Section("Would more rows help?", text, [grid])]


def sections(study: FitStudy) -> list[Section]:
    return [*_comparison(study), *_sites(study), *_learning(study)]

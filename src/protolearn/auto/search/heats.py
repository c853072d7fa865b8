"""The ways in which a stage runs its entrants."""

from collections.abc import Sequence

from .candidates import LOCAL, Candidate
from .race import USUAL_CUTS, Cuts, Result, leader_of, winner_of
from .standings import Standings

_CUTS_OF_LINKS: Cuts = {2: 1.0}  # all later heats build on the link that wins, so it must be clear
# Where the residuals show no structure, a local model seldom wins, and so must soon lead.
_CUTS_WITHOUT_STRUCTURE: Cuts = {1: 0.5, 2: 0.0}


def against_each_other(standings: Standings, heat: Sequence[Candidate]) -> None:
    standings.race.run(heat, [], _CUTS_OF_LINKS)


def against_all(standings: Standings, heat: Sequence[Candidate]) -> None:
    standings.race.run(heat, standings.race.finishers)


def _rivals_of_local(standings: Standings) -> list[Result]:
    """If the local form is asked for, it has no rivals of other forms."""
    finishers = standings.race.finishers
    if standings.limits.form == LOCAL:
        return [result for result in finishers if result.candidate.form == LOCAL]
    return finishers


def against_rivals(standings: Standings, heat: Sequence[Candidate]) -> None:
    standings.race.run(heat, _rivals_of_local(standings))


def on_probation(standings: Standings, heat: Sequence[Candidate]) -> None:
    """Against the rivals, and under harder cuts if the residuals show no structure."""
    cuts = USUAL_CUTS if standings.has_structure else _CUTS_WITHOUT_STRUCTURE
    if standings.has_time or standings.limits.form == LOCAL:  # that test has taken time too
        standings.race.run(heat, _rivals_of_local(standings), cuts)


def while_leading(standings: Standings, heat: Sequence[Candidate]) -> None:
    """One by one, until one does not lead. With matrices, it must also do worse than the last."""
    last: Result | None = None
    for candidate in heat:
        if not standings.has_time:
            return
        rivals = _rivals_of_local(standings)
        (result,) = standings.race.run([candidate], rivals)
        if leader_of([*rivals, result]).candidate != candidate:
            has_fallen = last is not None and _is_worse(result, last)
            if has_fallen or candidate.outline.matrices is None:
                return
        last = result


def _is_worse(result: Result, other: Result) -> bool:
    """On the folds that both were tried on."""
    if len(result.held) <= len(other.held):
        return result.behind(other).gap > 0
    return other.behind(result).gap < 0


def until_good_enough(standings: Standings, heat: Sequence[Candidate]) -> None:
    """The nearest form from the smallest up, until one does as well as the largest could. One that
    could not does not run."""
    race = standings.race
    tolerance = standings.limits.tolerance
    teacher = standings.leader
    ideals = [race.in_bands(candidate, teacher) for candidate in heat]
    for candidate, ideal in zip(heat, ideals):
        if ideal is ideals[-1] or ideal.is_as_good(ideals[-1], tolerance):
            (result,) = race.run([candidate], [])
            if result.is_as_good(ideals[-1], tolerance):
                return


def if_it_could_win(standings: Standings, heat: Sequence[Candidate]) -> None:
    """The nearest form, if the most that it could make of the leader's answers would win."""
    leader = standings.leader
    hopeful = []
    for candidate in heat:
        ideal = standings.race.in_bands(candidate, leader)
        if winner_of([leader, ideal], standings.limits.tolerance) is ideal:
            hopeful.append(candidate)
    against_all(standings, hopeful)

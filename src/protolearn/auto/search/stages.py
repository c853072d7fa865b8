"""The stages of a search, as the table `STAGES`: which candidates enter the race, when and why."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from . import entrants, heats
from .candidates import ADDITIVE, LOCAL, NEAREST, Candidate
from .race import Result, winner_of
from .standings import Standings

MOST_CLASSES_BY_HAND = 50  # with more, the nearest form is slow, and no simpler to read


@dataclass(frozen=True)
class Stage:
    """Who `enters`, `when` the stage is held at all, and how they are `run`."""

    enters: Callable[[Standings], Sequence[Candidate]]
    when: Callable[[Standings], bool]
    run: Callable[[Standings, Sequence[Candidate]], None]


def _always(standings: Standings) -> bool:
    return True


def _local_is_open(standings: Standings) -> bool:
    """That form is asked for; or it is allowed, and there is time."""
    form = standings.limits.form
    return form == LOCAL or (form != ADDITIVE and standings.has_time)


def _local_may_gain(standings: Standings) -> bool:
    """The residuals show structure, or a few prototypes have won; and there is time."""
    if standings.limits.form == ADDITIVE or not standings.has_time:
        return False
    return standings.has_structure or standings.mixture.size > 1


def _nearest_is_asked(standings: Standings) -> bool:
    return standings.limits.form == NEAREST


def _nearest_is_open(standings: Standings) -> bool:
    """Any form is allowed, and there is time. This one has no room for the offsets of subjects."""
    problem = standings.problem
    is_possible = problem.subject is None and problem.n_classes <= MOST_CLASSES_BY_HAND
    return standings.limits.form == "auto" and standings.has_time and is_possible


STAGES = (
    # The cheapest models. They settle the link, on which all later ones build.
    Stage(entrants.additive, _always, heats.against_each_other),
    # Scales between learned and straight ones. They need no fit of their own.
    Stage(entrants.blends, _always, heats.against_all),
    # A first look at whether columns act together.
    Stage(entrants.few_prototypes, _local_is_open, heats.on_probation),
    # For more regions than a few prototypes can serve.
    Stage(entrants.more_prototypes, _local_may_gain, heats.while_leading),
    # For classes that differ in how their columns go together.
    Stage(entrants.local_matrices, _local_may_gain, heats.while_leading),
    # If those lead, one matrix may do as well as one for each class.
    Stage(entrants.global_matrix, _always, heats.against_rivals),
    # For effects that are sharp and local.
    Stage(entrants.landmarks, _local_may_gain, heats.while_leading),
    # The form that is simplest to read comes last, as it learns from the leader.
    Stage(entrants.nearest, _nearest_is_asked, heats.until_good_enough),
    Stage(entrants.nearest, _nearest_is_open, heats.if_it_could_win),
)


class Search(Standings):
    """A race that is taken through the `STAGES`."""

    def best(self) -> Result:
        """The winner, among the models of the form that is asked for if any of those has run."""
        for stage in STAGES:
            if stage.when(self):
                stage.run(self, stage.enters(self))
        results = self.race.results
        of_form = [result for result in results if result.candidate.form == self.limits.form]
        return winner_of(of_form or results, self.limits.tolerance)

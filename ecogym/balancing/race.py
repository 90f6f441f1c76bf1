"""The scoring of one epoch, which spends its runs on the candidates that may yet hold."""

import statistics
from collections.abc import Sequence

import numpy as np

from ecogym.balancing.survival import Fate, Trial
from ecogym.errors import EcogymError, PolicyError
from ecogym.evolution.selection import Scores
from ecogym.runtime.jobs import Mapper
from ecogym.scenario.scenario import Scenario

RETRIED_AT_ONCE = 4  # worlds. Fixed, since a result must not depend on the number of workers


class Race:
    """A candidate is None if it makes no valid scenario. That one scores 0."""

    def __init__(
        self, candidates: Sequence[Scenario | None], trial: Trial, weight: float, mapper: Mapper
    ) -> None:
        self.candidates = list(candidates)
        self.trial, self.weight, self.mapper = trial, weight, mapper
        self.fates: list[list[Fate]] = [[] for _ in candidates]

    def run(self, seeds: Sequence[int], leader_seeds: Sequence[int]) -> Scores:
        """Try everyone, then retry whoever leads until the leader has lost or has been retried.

        So no candidate wins on a few lucky worlds.
        """
        for seed in seeds:
            self._try(range(len(self.candidates)), [seed])
        retried = set()
        while (leader := int(self.scores().argmax())) not in retried and self._unbeaten(leader):
            retried.add(leader)
            for first in range(0, len(leader_seeds), RETRIED_AT_ONCE):
                self._try([leader], leader_seeds[first : first + RETRIED_AT_ONCE])
        return self.scores()

    def scores(self) -> Scores:
        """Each candidate's mean over the runs that it has had."""
        return np.array(
            [
                statistics.fmean(fate.score(self.weight) for fate in fates) if candidate else 0.0
                for candidate, fates in zip(self.candidates, self.fates, strict=True)
            ]
        )

    def _unbeaten(self, index: int) -> bool:
        return not any(fate.lost for fate in self.fates[index])

    def _try(self, entrants: Sequence[int], seeds: Sequence[int]) -> None:
        runs = [
            (index, (self.trial, scenario, seed))
            for index in entrants
            if (scenario := self.candidates[index])
            and (self._unbeaten(index) or not self.trial.stop_early)
            for seed in seeds
        ]
        fates = self.mapper(_fate_if_buildable, [job for _, job in runs])
        for (index, _), fate in zip(runs, fates, strict=True):
            if fate is None:
                self.candidates[index] = None
            else:
                self.fates[index].append(fate)


def _fate_if_buildable(job: tuple[Trial, Scenario, int]) -> Fate | None:
    """Valid settings may still give no world: one that is all water, say."""
    trial, scenario, seed = job
    try:
        return trial.run((scenario, seed))
    except PolicyError:
        raise
    except EcogymError:
        return None

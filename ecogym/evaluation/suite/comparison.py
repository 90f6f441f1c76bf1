"""A comparison on a task, whose scores are also given from 0 for `random` to 1 for the script."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ecogym.evaluation.comparison import Comparison
from ecogym.evaluation.estimates import Estimate, Scale, Scores, normalised
from ecogym.evaluation.formats import as_text
from ecogym.evaluation.suite.entrants import LineUp
from ecogym.evaluation.trials import Result
from ecogym.tasks.suite.task import Task

NORMALISED = "normalised"


@dataclasses.dataclass(frozen=True, kw_only=True)
class TaskComparison(Comparison):
    """A normalised score's `samples` are on the scale of the anchors' means. Its estimates are not
    made from those, but from the raw scores, so that the anchors' uncertainty is in them too."""

    _raw: Mapping[str, Scores] = dataclasses.field(compare=False, repr=False)
    _anchors: tuple[str, str]  # the labels of 0 and of 1
    _worlds: Mapping[str, list[int]]  # that each normalised score is taken over

    @classmethod
    def of(
        cls,
        title: str,
        task: Task,
        line_up: LineUp,
        raw: Mapping[str, Scores],
        settings: Sequence[str],
    ) -> TaskComparison:
        """`raw` has the scores of each entrant, and `settings` the setting of each world."""
        worlds = {NORMALISED: list(range(len(settings)))}
        for setting in task.held_out if len(task.held_out) > 1 else ():
            own = [number for number, it in enumerate(settings) if it == setting]
            worlds[f"{NORMALISED}_{setting.replace(' ', '_')}"] = own
        anchors = line_up.random, line_up.script
        bare = cls(
            title, {}, line_up.baseline, on=task.id, _raw=raw, _anchors=anchors, _worlds=worlds
        )
        results = {label: bare._results_of(label, task.score.name) for label in raw}
        return dataclasses.replace(bare, results=results, advice=(*bare._doubts(), *bare._runs()))

    def _results_of(self, policy: str, raw_name: str) -> list[list[Result]]:
        raw = self._raw[policy]
        columns = {NORMALISED: raw, raw_name: raw}  # in the order of the table
        for score, worlds in self._worlds.items():
            columns[score] = np.full_like(raw, math.nan)
            if worlds:
                columns[score][:, worlds] = self._scale(score).of(raw[:, worlds])
        return [
            [Result(dict(zip(columns, world, strict=True)), {}) for world in run]
            for run in np.stack(list(columns.values()), axis=-1).tolist()
        ]

    def _doubts(self) -> Iterator[str]:
        zero, one = self._anchors
        if unsure := [it for it in self._worlds if math.isnan(self._estimate(one, it).low)]:
            yield (
                f"These worlds do not show that {one} beats {zero}, so there is no interval for "
                f"{', '.join(unsure).replace('_', ' ')}. Try more seeds."
            )

    def _runs(self) -> Iterator[str]:
        """A bootstrap over few runs is too narrow, so the reader gets each."""
        for label, raw in self._raw.items():
            if len(raw) > 1:
                scores = ", ".join(f"{it:.2f}" for it in self._scale().of(raw.mean(axis=1)))
                yield f"The {len(raw)} runs of {label} score {scores}."

    def _part(self, policy: str, score: str = NORMALISED) -> Scores:
        """Its raw scores in the worlds of one normalised score."""
        return self._raw[policy][:, self._worlds[score]]

    def _scale(self, score: str = NORMALISED) -> Scale:
        return Scale(*(self._part(it, score) for it in self._anchors))

    def _estimate(self, policy: str, score: str) -> Estimate:
        if score not in self._worlds:
            return super()._estimate(policy, score)
        return normalised(self._part(policy, score), self._scale(score))

    def difference(self, policy: str, score: str) -> Estimate:
        if score not in self._worlds:
            return super().difference(policy, score)
        own, baseline = self._part(policy, score), self._part(self.baseline, score)
        return normalised(own, self._scale(score), baseline)

    def ratio(self, policy: str, score: str) -> Estimate:
        if score not in self._worlds:
            return super().ratio(policy, score)
        scale = self._scale(score)._replace(one=self._part(self.baseline, score))
        return normalised(self._part(policy, score), scale)

    def _cell(self, policy: str, score: str) -> str:
        if score in self._worlds and policy in self._anchors:  # which are exact by definition
            return as_text(self.scores[policy][score]._replace(low=math.nan))
        return super()._cell(policy, score)

    def _contrasts(self) -> Iterator[list[str]]:
        """The difference alone, and not from an anchor: the normalised score says that already."""
        if self.baseline not in self._anchors:
            yield next(super()._contrasts())

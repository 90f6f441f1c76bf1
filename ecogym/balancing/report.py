"""What a search found, and how that does on worlds that it never saw."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from ecogym.balancing.survival import Fate
from ecogym.evaluation.estimates import estimate
from ecogym.recording.times import in_words
from ecogym.scenario.scenario import Scenario

_REASONS = {
    "stop_at_best": "the best score was reached",
    "stop_at_mean": "the mean score was reached",
    "epochs": "the epochs ran out",
}


@dataclass(frozen=True)
class Check:
    """How often every kind survived.

    Attributes:
        worlds: How many were run.
        survived: In how many no kind died out.
        interval: Of the `share` that survived: Wilson's, at 95%.
        lost: The worlds in which each kind was the first to die out, or its food.
    """

    worlds: int
    survived: int
    interval: tuple[float, float]
    lost: Mapping[str, int]

    @classmethod
    def of(cls, fates: Sequence[Fate]) -> Self:
        held = np.array([[not fate.lost for fate in fates]], np.float64)
        _, low, high = estimate(held, binary=True) if len(fates) > 1 else (None, 0.0, 1.0)
        lost = Counter(kind for fate in fates for kind in fate.lost)
        return cls(len(fates), int(held.sum()), (low, high), dict(lost))

    @property
    def share(self) -> float:
        return self.survived / self.worlds

    def __str__(self) -> str:
        low, high = self.interval
        losses = "".join(f"; {kind} died out in {count}" for kind, count in self.lost.items())
        interval = f"[{100 * low:.0f}, {100 * high:.0f}]"
        return f"{self.survived} of {self.worlds}, {self.share:.0%} {interval}{losses}"


@dataclass(frozen=True)
class Balanced:
    """The best scenario that a search found. `print` sums it up.

    Attributes:
        scenario: The winner.
        score: Its score in the search, from 0 to 1.
        epochs: How many the search ran.
        stopped_by: The setting that ended it.
        runs: How many worlds it ran.
        runs_stopped_early: How many of those ended at an extinction.
        refused: The candidates that were no valid scenario.
        run_seconds: Its real time, including that before a resume, and without the check.
        before: How the original did in fresh worlds, or None without a check.
        after: Likewise the winner.
        changes: Each value that changed, before and after.
    """

    scenario: Scenario
    score: float
    epochs: int
    stopped_by: str
    runs: int
    runs_stopped_early: int
    refused: int
    run_seconds: float
    before: Check | None
    after: Check | None
    changes: Mapping[str, tuple[float, float]]

    def summary(self) -> dict[str, Any]:
        """All but the scenario, as plain values that `json.dump` takes."""
        checks = {
            name: check and asdict(check) | {"share": check.share}
            for name, check in (("before", self.before), ("after", self.after))
        }
        plain = {name: value for name, value in vars(self).items() if name != "scenario"}
        return {"format": 1, "duration": self.scenario.duration} | plain | checks

    def __str__(self) -> str:
        lines = [
            f"Best score {self.score:.1%} after epoch {self.epochs}: {_REASONS[self.stopped_by]}.",
            f"{self.runs:,} runs took {in_words(self.run_seconds)}; "
            f"{self.runs_stopped_early:,} of them were stopped early.",
        ]
        if self.refused:
            lines.append(f"Candidates that made no valid scenario: {self.refused:,}.")
        if not self.changes:
            lines.append("No candidate did better than the scenario as it is.")
        if self.before and self.after:
            span = in_words(self.scenario.duration)
            lines.append(f"Fresh worlds in which every kind lasts {span}, with a 95% interval:")
            lines += [f"  before  {self.before}", f"  after   {self.after}"]
        if self.score < 1:
            lines.append(
                "No candidate held in all its worlds. Try more epochs, or vary some constants."
            )
        return "\n".join(lines)

"""The trials of one task, and how their results become a comparison."""

from collections.abc import Container, Iterator

import numpy as np

from ecogym.evaluation.labels import unseen_worlds
from ecogym.evaluation.suite.comparison import TaskComparison
from ecogym.evaluation.suite.entrants import LineUp
from ecogym.evaluation.suite.held_out import setting_of
from ecogym.evaluation.trials import Result, TaskTrial, Trial
from ecogym.tasks.suite.task import Task

WORLDS_PER_TRIAL = 128


class TaskPlan:
    """The worlds of a trial share one setting, so trials do not take them in their order."""

    def __init__(self, task: Task, line_up: LineUp, worlds: list[int]) -> None:
        self.task, self.line_up = task, line_up
        self.groups = {label: it[task.id] for label, it in line_up.entrants.items()}
        self.settings = [setting_of(task, seed) for seed in worlds]
        self.order: list[int] = []
        batches = []
        for setting in task.held_out:
            own = [number for number, it in enumerate(self.settings) if it == setting]
            self.order += own
            for start in range(0, len(own), WORLDS_PER_TRIAL):
                seeds = tuple(worlds[it] for it in own[start : start + WORLDS_PER_TRIAL])
                batches.append((seeds, setting))
        self.trials: list[Trial] = [
            TaskTrial(policy, seeds, task, setting)
            for runs in self.groups.values()
            for policy in runs
            for seeds, setting in batches
        ]

    def comparison(self, results: Iterator[Result], other_titles: Container[str]) -> TaskComparison:
        """`other_titles` cannot hold its own, as a report has each task once."""
        raw = {}
        for label, runs in self.groups.items():
            raw[label] = np.empty((len(runs), len(self.order)))
            for run in raw[label]:
                run[self.order] = [next(results).scores[self.task.score.name] for _ in self.order]
        title = f"{self.task.id}, {unseen_worlds(len(self.order))}"
        return TaskComparison.of(title, self.task, self.line_up, raw, self.settings)

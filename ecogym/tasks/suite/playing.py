"""Scoring a policy on a task: one episode in each of some worlds, all at once."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ecogym.deciders.decisions import noise_for
from ecogym.deciders.policy import Policy
from ecogym.tasks.ecosystems import Ecosystems
from ecogym.tasks.outcomes import Scores
from ecogym.tasks.rewards import Reward
from ecogym.tasks.seats import Seating, Seats
from ecogym.tasks.suite.task import Task
from ecogym.world.codes import NOBODY
from ecogym.world.records import Table


def play(task: Task, policy: Policy, seeds: Sequence[int], ranges: Mapping[str, Any]) -> Table:
    """The score of each world. `policy` is asked for every seat of every world, in that order."""
    places = len(seeds) * task.seats
    totals, has_lasted = np.zeros(places), np.ones(places, np.bool_)
    for _, step in steps_in(task, policy, seeds, ranges):
        totals += step.rewards
        has_lasted &= ~step.died
    scores = has_lasted if task.score.kind == "survival" else totals * 60 / task.scenario.duration
    by_world: Table = scores.reshape(len(seeds), task.seats).mean(axis=1)
    return by_world


def steps_in(
    task: Task, policy: Policy, seeds: Sequence[int], ranges: Mapping[str, Any]
) -> Iterator[tuple[Seats, Scores]]:
    """The seats at the worlds' start and after each tick, with what each has just scored.

    A seat takes the newcomer at once when its animal dies, so none is ever empty.
    """
    ecosystems = Ecosystems(len(seeds), task.scenario, randomise=ranges, deciders=task.deciders)
    worlds, layout = ecosystems.worlds, policy.layout
    seats = Seats(worlds, [task.species], task.seats, layout, Reward(task.score.weights, layout))
    seating, places = Seating(ecosystems, [seats]), np.arange(seats.rows.size)
    for number, seed in enumerate(seeds):
        ecosystems.begin(number, seed)
    turn, memory = seats.blank_turn(), policy.blank_memory(len(places))
    for ticks_left in range(ecosystems.last_ticks[0], -1, -1):
        if (free := seats.rows == NOBODY).any():
            newcomers = np.flatnonzero(seats.fill(free, seating.seated()))
            seats.observe(newcomers, turn)
            memory[newcomers] = 0
        yield seats, turn.scores
        if not ticks_left:
            return
        noise = noise_for(worlds, seats.rows_at(places), policy)
        actions = policy._checked_decision(turn.observations, turn.masks, noise, memory)
        [turn] = seating.step(worlds.everyone, [places], [actions])
        seats.vacate(turn.scores.died.reshape(seats.shape))
        seating.tidy(worlds.everyone)

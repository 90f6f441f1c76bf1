"""What turns an animal's goal into the speeds of its motors: a trained policy, or its own brain."""

import functools
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ecogym.anatomy.dna import load_genome
from ecogym.anatomy.genome import Genome
from ecogym.creatures.brain import Brain, fire, grow_brain
from ecogym.creatures.embodied.plan import Figure, Plan
from ecogym.creatures.embodied.walkers import Walkers, way_to
from ecogym.creatures.motion import Floats
from ecogym.creatures.senses import body_layout
from ecogym.creatures.targets import show
from ecogym.deciders.loading import load_policy
from ecogym.deciders.policy import Noise, Policy
from ecogym.errors import EcogymError
from ecogym.jit.decorators import kernel
from ecogym.scenario.bodies import OWN_BRAIN, GaitFile
from ecogym.world.records import Table

SHIPPED = "gait"
LOOK_AHEAD = 1.5  # s; a goal lies as far away as the decider would have the animal go in this time
GOAL_DISTANCES = (0.75, 4.0)  # m; but within what a gait has met in training

Driver: TypeAlias = Callable[[Noise | None], Floats]
"""Gives the motors' speeds for the next decision."""


class Gait:
    """That of one species. Without a `policy`, each animal's own brain moves it."""

    def __init__(self, plan: Plan, policy: Policy | None) -> None:
        self.plan, self.policy = plan, policy
        own = 0 if policy else len(grow_brain(plan.genome, plan.body).neurons)
        self.memory_size = policy.memory_size if policy else own

    def driver(
        self, walkers: Walkers, figures: Sequence[Figure], states: Table, is_resting: Table
    ) -> Driver:
        """For one tick. It keeps the `memory` and the `clock` of `states` up to date."""
        goals, policy = states["goal"].copy(), self.policy
        memory = states["memory"][:, : self.memory_size]

        def trained(noise: Noise | None) -> Floats:
            assert policy
            kept = memory.astype(np.float32)
            actions = policy._checked_decision(walkers.senses(goals), None, noise, kept)
            memory[:] = kept
            return walkers.motor_speeds(actions, is_resting)

        if policy:
            return trained
        brains = Brain(*map(np.stack, zip(*(it.brain for it in figures), strict=True)))
        brains.neurons["value"] = memory

        def evolved(noise: Noise | None) -> Floats:
            none = np.zeros(brains.motors.shape, np.float32)
            speeds = walkers.motor_speeds(none, is_resting)
            _think(*brains, walkers.frames, goals, states["clock"], speeds)
            memory[:] = brains.neurons["value"]
            return speeds

        return evolved


@functools.lru_cache(maxsize=32)
def gait_of(body: str, gait: str | GaitFile | None) -> Gait:
    """From a species' settings. It is refused unless it fits the body."""
    plan = Plan(load_genome(body))
    layout = body_layout(plan.body)
    if gait is None:
        takes_shipped = not _senses_goal(plan.genome) and load_policy(SHIPPED).layout == layout
        gait = SHIPPED if takes_shipped else OWN_BRAIN
    if gait == OWN_BRAIN:
        if not any(it.c == "output" for it in plan.genome.neurons):
            raise EcogymError(
                "This body has no brain that moves a joint. Evolve one, or train a policy for it "
                "on CreatureReach-v0 and give that as its gait."
            )
        return Gait(Plan(plan.genome, has_brain=True), None)
    if isinstance(gait, str):
        policy = load_policy(gait, layout)
    else:
        with tempfile.TemporaryDirectory(prefix="ecogym-") as folder:
            gait.write(path := Path(folder) / "gait.safetensors")
            policy = load_policy(path)
    if policy.layout != layout:
        raise EcogymError(
            f"The gait {policy.name!r} does not fit this body. It has the layout {policy.layout}, "
            f"for {', '.join(policy.layout.actions)}, and the body needs {layout}, for "
            f"{', '.join(layout.actions)}. Train one on CreatureReach-v0 with this body, or set "
            f'gait = "{OWN_BRAIN}".'
        )
    return Gait(plan, policy)


def _senses_goal(genome: Genome) -> bool:
    return any(it.sense != "body" for it in genome.neurons)


def goals_for(velocities: Floats) -> Floats:
    """From the velocities that deciders ask for. One that is to stand has none."""
    speeds = np.hypot(*velocities.T)[:, None]
    goals: Floats = (speeds * LOOK_AHEAD).clip(*GOAL_DISTANCES) * velocities
    goals /= np.maximum(speeds, 1e-30)
    return goals


@kernel
def _think(
    neurons: Table,
    synapses: Table,
    motors: Table,
    frames: Floats,
    goals: Floats,
    clocks: Table,
    speeds: Floats,
) -> None:
    """A brain pauses while its animal rests."""
    for slot, frame in enumerate(frames):
        ahead, left, above, away = way_to(frame, goals[slot])
        if away > 0:
            show(neurons[slot], (ahead, left, above, 1 / (1 + away)))
            fire(neurons[slot], synapses[slot], motors[slot], frame, clocks[slot], speeds[slot])
            clocks[slot] += 1

"""`ecogym train` by the ant's evolutionary programming."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ecogym.ant.brain import Perceptron
from ecogym.ant.layout import ANT
from ecogym.ant.lives import AntLives
from ecogym.deciders.dense import forward_row
from ecogym.envs.ant import habitat_of
from ecogym.envs.registry import ANT_ID, ARENA_IDS, SINGLE_AGENT, checked_options, make_vec
from ecogym.errors import EcogymError
from ecogym.evolution.loop import evolve
from ecogym.evolution.programming import (
    Individual,
    Lives,
    Programming,
    ProgrammingSearch,
    Weights,
    steps_taken,
)
from ecogym.evolution.search import Outcome
from ecogym.evolution.selection import Indices, Scores
from ecogym.jit.decorators import kernel
from ecogym.runtime.progress import Reporter, progress
from ecogym.tasks.arenas import Arenas
from ecogym.training.folder import Run
from ecogym.training.inspection import layout_of
from ecogym.training.recipe import Recipe
from ecogym.world.records import Table


class ArenaLives:
    """An episode of each network in each arena, all at once."""

    def __init__(self, options: Mapping[str, Any], brain: Perceptron) -> None:
        self.options, self.brain = checked_options(options), brain
        self.limit = self.options.pop("max_episode_steps", None) or sys.maxsize
        self.options.pop("render_mode", None)
        self.options.pop("infos", None)

    def __call__(self, seeds: Indices, weights: Weights) -> tuple[Scores, int]:
        arenas, brain = Arenas(len(weights) * len(seeds), **self.options), self.brain
        running = arenas.worlds.everyone
        arenas.seed(running, np.tile(seeds, len(weights)))
        arenas.reset(running)
        observations, masks = arenas.observe()
        networks = (brain.shapes, brain.parameters(weights), brain.workspace())
        outputs = np.zeros((arenas.count, len(brain.layout.actions)), np.float32)
        returns = np.zeros(arenas.count)
        for _ in range(self.limit):
            _think(networks, running, observations, outputs)
            actions = self._actions(outputs, masks)
            observations, masks, rewards, _, ended = arenas.step(running, actions)
            returns += rewards
            if not len(running := running[~ended[running]]):
                break
        return returns.reshape(len(weights), -1), int(arenas.episodes["steps"].sum())

    def _actions(self, outputs: Table, masks: Table) -> Table:
        if self.brain.layout.discrete:
            return np.asarray(np.where(masks, outputs, -np.inf).argmax(axis=1))
        return outputs.clip(-1, 1)


@kernel
def _think(
    networks: tuple[Table, Table, Table], numbers: Table, observations: Table, outputs: Table
) -> None:
    """Each network drives an equal run of the arenas."""
    shapes, parameters, neurons = networks
    for number in numbers:
        for at in range(observations.shape[1]):
            neurons[at] = observations[number, at]
        forward_row(shapes, parameters[number * len(parameters) // len(outputs)], neurons)
        for at in range(outputs.shape[1]):
            outputs[number, at] = neurons[at - outputs.shape[1]]


class PolicySearch(ProgrammingSearch):
    """Goes on until the generations together have taken the recipe's steps."""

    name = "policy"

    def __init__(self, run: Run) -> None:
        self.run, (self.brain, lives) = run, _brain_and_lives(run.recipe)
        self.report: Reporter = lambda done, note="": None
        super().__init__(self.brain.length, lives, run.recipe.evolution or Programming())

    def finished(self, outcome: Outcome[Individual]) -> bool:
        steps, mean = steps_taken(outcome), outcome.history[-1]["mean"]
        self.report(steps, f"generation {len(outcome.history)}, return {mean:.2f}")
        return steps >= self.run.recipe.steps

    def write_results(self, outcome: Outcome[Individual], folder: Path) -> None:
        policy = self.brain.policy(self.name, self.champion(outcome))
        self.run.publish({"": policy}, steps_taken(outcome))


def train_evolution(run: Run) -> None:
    recipe, search = run.recipe, PolicySearch(run)
    run.begin()
    with progress("Training", recipe.steps, show=run.progress) as search.report:
        evolve(
            search,
            recipe.steps,  # no generation takes less than a step
            seed=recipe.seed,
            out=run.folder,
            resume=True,
            workers=run.workers,
            ray=run.ray,
            progress=False,
        )


def _brain_and_lives(recipe: Recipe) -> tuple[Perceptron, Lives]:
    if recipe.algorithm != "ppo" or recipe.normalise or recipe.curriculum is not None:
        raise EcogymError("The trainer evolution takes no algorithm, normalise or curriculum.")
    if recipe.env == ANT_ID:
        brain = Perceptron(ANT, recipe.hidden)
        return brain, AntLives(habitat_of(recipe.options), brain)
    if recipe.env not in ARENA_IDS:
        raise EcogymError(
            f"The trainer evolution is for an animal's arena, such as RabbitPriority-v0, and for "
            f"{ANT_ID}. For {recipe.env}, use sb3 or rllib."
        )
    brain = Perceptron(layout_of(make_vec(recipe.env, **recipe.options)), recipe.hidden)
    return brain, ArenaLives(SINGLE_AGENT[recipe.env].options | recipe.options, brain)

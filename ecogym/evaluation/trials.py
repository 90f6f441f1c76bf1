"""One policy in some worlds. A trial holds all that it needs, so that any worker can run it."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ecogym.ant.playing import play
from ecogym.ant.settings import Habitat
from ecogym.deciders.decisions import consult
from ecogym.deciders.policy import Policy
from ecogym.deciders.roster import Deciders
from ecogym.envs.registry import make
from ecogym.evaluation.lifetimes import lifetime_means
from ecogym.scenario.scenario import Scenario
from ecogym.simulation.simulation import Simulation
from ecogym.tasks.arenas import Arenas
from ecogym.tasks.suite import playing
from ecogym.tasks.suite.task import Task
from ecogym.world.codes import Cause, Happening
from ecogym.world.mechanisms.base import Mechanism
from ecogym.world.records import Table
from ecogym.world.store import Store


class Result(NamedTuple):
    """Of one world."""

    scores: dict[str, float]
    series: dict[str, list[float]]  # over time, which is the series named "time"
    generations: Sequence[dict[str, Any]] = ()  # of the species, as in `Simulation.statistics`


@dataclass(frozen=True)
class Trial:
    policy: Policy
    seeds: tuple[int, ...]

    def run(self) -> list[Result]:
        raise NotImplementedError


@dataclass(frozen=True)
class ArenaTrial(Trial):
    """One episode in each arena, all at once."""

    options: Mapping[str, Any]

    def run(self) -> list[Result]:
        options = dict(self.options)
        options["mechanisms"] = copy.deepcopy(options.get("mechanisms"))
        steps_left = options.pop("max_episode_steps", None) or math.inf
        options.pop("render_mode", None)
        options.pop("infos", None)
        arenas = Arenas(len(self.seeds), **options)
        running = arenas.worlds.everyone
        arenas.seed(running, self.seeds)
        arenas.reset(running)
        returns = np.zeros(arenas.count)
        memory = self.policy.blank_memory(arenas.count)
        actions = consult(arenas.worlds, arenas.agents, self.policy, memory)
        while len(running) and steps_left > 0:
            steps_left -= 1
            _, _, rewards, _, ended = arenas.step(running, actions)
            returns += rewards
            running, memory = running[~ended[running]], memory[~ended[running]]
            if len(running) and steps_left > 0:
                actions[running] = consult(
                    arenas.worlds, arenas.agents[running], self.policy, memory
                )
        results, causes = [], _natural_causes(arenas.worlds)
        if not arenas.worlds.society:
            del causes[Cause.FIGHT]
        for episode, outcome, total in zip(arenas.episodes, arenas.outcomes, returns, strict=True):
            seconds = float(episode["steps"] * arenas.worlds.scenario.tick)
            scores = {"success": float(episode["mated"])}
            if arenas.ends_at_mating:
                scores["episode_length"] = seconds
            else:
                scores |= {"life_span": seconds, "lifetime_offspring": float(episode["children"])}
            for code, cause in causes.items():
                scores[f"died_of_{cause}"] = float(outcome["cause"] == code)
            results.append(Result(scores | {"return": float(total)}, {}))
        return results


@dataclass(frozen=True)
class AntTrial(Trial):
    """One life in each of the ant's worlds, all at once."""

    habitat: Habitat

    def run(self) -> list[Result]:
        scores = play(self.policy, self.habitat, self.seeds)
        return [
            Result({name: float(values[world]) for name, values in scores.items()}, {})
            for world in range(len(self.seeds))
        ]


@dataclass(frozen=True)
class TaskTrial(Trial):
    """One episode in each of some worlds of a task of the suite, all at once."""

    task: Task
    setting: str  # one of its `held_out`

    def run(self) -> list[Result]:
        scores = playing.play(self.task, self.policy, self.seeds, self.task.ranges_in(self.setting))
        return [Result({self.task.score.name: it}, {}) for it in scores.tolist()]


@dataclass(frozen=True)
class EpisodeTrial(Trial):
    """One episode in each world of any Gymnasium id. Scores are the numbers in its last info."""

    env_id: str
    options: Mapping[str, Any]

    def run(self) -> list[Result]:
        with make(self.env_id, **self.options) as env:
            return [self._episode(env, seed) for seed in self.seeds]

    def _episode(self, env: Any, seed: int) -> Result:
        total = 0.0
        for step in steps_of(env, self.policy, seed):
            total += step.reward
        numbers = {key: float(it) for key, it in step.info.items() if isinstance(it, int | float)}
        return Result(numbers | {"return": float(total)}, {})


class Step(NamedTuple):
    reward: float
    is_last: bool
    info: dict[str, Any]


def steps_of(env: Any, policy: Policy, seed: int) -> Iterator[Step]:
    """Play an episode of a Gymnasium env. The first step is its reset, with no reward."""
    chance, memory = np.random.default_rng(seed), policy.blank_memory(1)
    observation, info = env.reset(seed=seed)
    yield (step := Step(0.0, False, info))
    while not step.is_last:
        if arenas := getattr(env.unwrapped, "arenas", None):  # with the world's random numbers
            action = consult(arenas.worlds, arenas.agents, policy, memory)[0]
        else:
            noise = chance.random((1, len(policy.layout.actions))) if policy.stochastic else None
            action = policy._checked_decision(observation[None], None, noise, memory)[0]
        observation, reward, terminated, truncated, info = env.step(action)
        yield (step := Step(reward, terminated or truncated, info))


@dataclass(frozen=True)
class EcosystemTrial(Trial):
    """The policy drives every animal of one species."""

    scenario: Scenario
    species: str
    duration: float
    others: Mapping[str, Policy] = field(default_factory=dict)
    mechanisms: Sequence[Mechanism] = field(default=(), kw_only=True)

    def run(self) -> list[Result]:
        return [self._in_world(seed) for seed in self.seeds]

    def _world(self, seed: int, own: Deciders) -> Simulation:
        deciders = {**self.others, self.species: own}
        # What one keeps in an attribute must not pass on to whichever world its worker runs next.
        return Simulation(self.scenario, seed, deciders, mechanisms=copy.deepcopy(self.mechanisms))

    def _stretches(self) -> list[float]:
        """The seconds from each census to the next, and from the last to the end."""
        scenario = self.scenario
        whole, rest = divmod(scenario.ticks_in(self.duration), scenario.census_ticks)
        return [
            ticks * scenario.tick for ticks in [scenario.census_ticks] * whole + [rest] if ticks
        ]

    def _in_world(self, seed: int) -> Result:
        simulation = self._world(seed, self.policy)
        deaths: list[Table] = []

        def note_deaths(simulation: Simulation) -> None:
            events = simulation.engine.worlds.latest_events(0)
            if (dead := events["happening"] == Happening.DEATH.value).any():
                deaths.append(events.compress(dead).view(np.uint8))

        extinct_at = math.inf
        kind = list(self.scenario.species).index(self.species)
        for seconds in self._stretches():
            simulation.run(seconds, observer=note_deaths)
            if not simulation.populations()[self.species]:
                extinct_at = min(extinct_at, simulation.time)
        dtype = simulation.engine.worlds.tables.events.dtype
        dead = np.concatenate([np.empty(0, np.uint8), *deaths]).view(dtype)
        dead, living = dead[dead["species"] == kind], simulation.engine.worlds.living_animals(0)
        if simulation.engine.statistics.census[-1][0] < simulation.time:
            simulation.engine.statistics.take_census(simulation.time)
        statistics = simulation.statistics()
        history = statistics["history"]
        counts = history["populations"]
        scores = {
            "population": float(np.mean(counts[self.species])),
            "survived": float(extinct_at == math.inf),
            "time_to_extinction": min(extinct_at, simulation.time),
            **_life_scores(
                dead, living[living["species"] == kind], _natural_causes(simulation.engine.worlds)
            ),
        }
        for name, species in self.scenario.species.items():
            if name != self.species and species.count:
                scores[f"{name}_population"] = float(np.mean(counts[name]))
                scores[f"{name}_survived"] = float(simulation.populations()[name] > 0)
        present = [name for name in counts if any(counts[name])]
        series = {"time": history["time"]} | {name: counts[name] for name in present}
        return Result(scores, series, statistics["species"][self.species]["generations"])


def _natural_causes(worlds: Store) -> dict[int, str]:
    return {code: name for code, name in enumerate(worlds.causes) if code != Cause.REMOVAL}


def _life_scores(deaths: Table, living: Table, causes: Mapping[int, str]) -> dict[str, float]:
    """Founders arrive part-way through their lives, and so count only among the causes of death."""
    shares = {
        f"deaths_by_{cause}": float(np.mean(deaths["cause"] == code)) if len(deaths) else math.nan
        for code, cause in causes.items()
    }
    deaths, living = (lives[lives["generation"] > 0] for lives in (deaths, living))
    ages, children = (np.concatenate([deaths[name], living[name]]) for name in ("age", "children"))
    life_span, offspring = lifetime_means(ages, children, np.arange(len(ages)) < len(deaths))
    return {"life_span": life_span, "lifetime_offspring": offspring} | shares


@dataclass(frozen=True)
class InvasionTrial(EcosystemTrial):
    """The policy and a resident divide the founders of one species, and breed."""

    resident: Policy | None = None
    share: float = 0.5  # the policy's

    def _in_world(self, seed: int) -> Result:
        invader = copy.copy(self.policy)  # a decider of its own, even if it is the resident
        invader.name = "invader"
        mix = {invader: self.share, self.resident: 1 - self.share}
        simulation = self._world(seed, mix)
        times, shares = [0.0], [self._share(simulation)]
        for seconds in self._stretches():
            times.append(times[-1] + seconds)
            if 0 < shares[-1] < 1:  # or else the matter is settled for ever
                simulation.run(seconds)
                shares.append(self._share(simulation))
            else:
                shares.append(shares[-1])
        scores = {"final_share": shares[-1], "holds_majority": float(shares[-1] > 0.5)}
        return Result(scores, {"time": times, f"share of {self.species}": shares})

    def _share(self, simulation: Simulation) -> float:
        animals = simulation.animals()
        deciders = animals["decider"][animals["species"] == self.species]
        return float(np.mean(deciders == "invader")) if len(deciders) else math.nan


def run_trial(trial: Trial) -> list[Result]:
    return trial.run()

"""`ecogym.film`: a policy at work, as an MP4 or a GIF."""

from __future__ import annotations  # or help() spells out every alias

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ecogym.deciders.layouts import drives_joints
from ecogym.deciders.loading import PolicyLike, load_policy
from ecogym.deciders.policy import Policy
from ecogym.deciders.roster import require_mapping
from ecogym.envs.options import env_options
from ecogym.envs.registry import ARENA_IDS, MULTI_AGENT, make
from ecogym.envs.time_limit import TimeLimit
from ecogym.errors import EcogymError, unknown, whole_number
from ecogym.evaluation.conditions import (
    WHOLE_SUITE,
    id_among,
    in_env,
    require_unset,
    species_under_test,
)
from ecogym.evaluation.homes import task_id_of, trained_as, trained_in
from ecogym.evaluation.suite.entrants import first_run
from ecogym.evaluation.suite.filming import task_frames
from ecogym.evaluation.suite.held_out import require_unchanged, tasks_among
from ecogym.evaluation.trials import steps_of
from ecogym.rendering.animation import Frame, require_film_name, save_film, with_pause
from ecogym.rendering.frames import draw_world
from ecogym.runtime.files import PathLike
from ecogym.runtime.progress import progress as reporting
from ecogym.scenario.scenario import Scenario, ScenarioLike
from ecogym.seeds import MAX_SEED
from ecogym.settings import merge, parse_duration
from ecogym.simulation.simulation import Simulation
from ecogym.suite import SUITE
from ecogym.tasks.joints import able_species, agents_layout, cast_in, rules_for
from ecogym.world.mechanisms.base import Mechanism, declarations

USUAL_DURATION = "2min"
TASK_SIZE, ARENA_SIZE = 400, 512  # pixels
USUAL_FPS = 10
WORLD_OPTIONS = ("scenario", "engine")  # those of an ecosystem's id that a film takes


def film(
    policy: PolicyLike,
    path: PathLike,
    on: ScenarioLike | None = None,
    *,
    seed: int = 0,
    episodes: int | None = None,
    duration: float | str | None = None,
    species: str | None = None,
    deciders: Mapping[str, PolicyLike] | None = None,
    options: Mapping[str, Any] | None = None,
    mechanisms: Iterable[Mechanism] | None = None,
    size: int | None = None,
    fps: int | None = None,
    every: int = 1,
    follow: int | None = None,
    progress: bool = False,
) -> Path:
    """Write a film of a policy in an environment or an ecosystem. It needs no display.

    Args:
        policy: A policy, its name or its path, or a function. On a task of the suite also an
            entrant, as for `evaluate`, whose first training run is filmed. In an ecosystem, one
            for joints is the gait of its species.
        path: The file, which is replaced only by a whole film. It ends in `.gif`, or in `.mp4`,
            which needs the `video` extra.
        on: Any id or scenario. By default the one that the policy was trained in, with the
            options that it had there, or else `meadow`. A task's script is filmed on its task.
        seed: Of the world. A `seed` from an evaluation's table gives the world of that row.
            A task is filmed in its held-out worlds, of which a small `seed` is the number.
        episodes: For a single-agent id or a task, how many, with seeds that count up. By default 1.
        duration: The simulated time of an ecosystem, or the most of each episode in an arena. By
            default "2min", unless `options` has `max_episode_steps`. Of a task, the most of each
            episode, and by default all of it.
        species: Which the policy drives in an ecosystem. By default the one that it was trained
            as, or else the first.
        deciders: Policies for the other species.
        options: For a single-agent id, its arguments, such as `max_episode_steps`. An ecosystem's
            id takes `scenario` and `engine`.
        mechanisms: Rules of your own.
        size: The width in pixels: by default 720 for an ecosystem, 512 for an arena, 400 for a
            task, and 480 for the ant and the creatures, whose pictures are scaled to any other.
        fps: Frames a second: by default 10, or 30 for a creature, which is its true speed.
        every: How many steps pass from one frame to the next.
        follow: In an ecosystem, the id of a founder to film from close by, at its true speed: 15
            frames a second by default, 480 pixels wide.
        progress: Whether to show it on stderr.

    Returns:
        The path.

    Raises:
        EcogymError: If the policy does not fit, an argument is not for that kind of place, or the
            file cannot be written.

    Example:
        >>> ecogym.film("rabbit-priority", "meadow.mp4", on="meadow", duration=2)
        >>> ecogym.film("fsm", "arena.gif", "RabbitPriority-v0", options={"max_episode_steps": 5})
        >>> ecogym.film("hunt-script", "hunt.gif", duration=5)
    """
    require_film_name(path)
    seed, every = whole_number("seed", seed, 0, MAX_SEED), whole_number("every", every, 1)
    size = None if size is None else whole_number("size", size, 64, 4096)
    fps = None if fps is None else whole_number("fps", fps, 1, 120)
    require_mapping(deciders := deciders or {})
    others = {name: load_policy(it) for name, it in deciders.items()}
    rules = [it.mechanism for it in declarations(mechanisms)]
    if on is None:
        on, its_options = _home_of(load_policy(policy))
        options = merge(its_options, options or {})
    env_id, options = id_among(on), dict(options or {})

    if env_id is not None and env_id not in MULTI_AGENT:
        require_unset("ecosystems", f"this is {env_id}", follow=follow is not None)
    if env_id == WHOLE_SUITE:
        raise EcogymError(f"A film shows one task of the suite. Name one of {', '.join(SUITE)}.")
    if env_id in SUITE:
        [task] = tasks_among([env_id])
        given = {"deciders": others, "options": options, "mechanisms": rules}
        require_unchanged(
            task.id, species=species, **{key: it or None for key, it in given.items()}
        )
        agent, rate = first_run(policy, task), fps or USUAL_FPS
        seconds = task.scenario.duration if duration is None else parse_duration(duration)
        shots = (
            task_frames(task, agent, it, seconds, size or TASK_SIZE, every, progress)
            for it in _seeds(seed, episodes)
        )
        save_film(path, (it for shot in shots for it in with_pause(shot, rate)), rate)
    elif env_id is None or env_id in MULTI_AGENT:
        require_unset("single-agent ids", "this is an ecosystem", episodes=episodes)
        scenario, agent = _ecosystem(on, env_id, options, policy)
        name = species_under_test(scenario, "this scenario", species, others, trained_as(agent))
        scenario, agent = cast_in(scenario, name, agent)
        simulation = Simulation(scenario, seed, others | {name: agent}, mechanisms=rules)
        seconds = parse_duration(USUAL_DURATION if duration is None else duration)
        simulation.film(
            path, seconds, follow=follow, size=size, fps=fps, every=every, progress=progress
        )
    else:
        require_unset("ecosystems", f"{env_id} has one agent", species=species)
        if env_id not in ARENA_IDS:
            require_unset("animals", f"{env_id} takes max_episode_steps", duration=duration)
        elif duration is None and "max_episode_steps" not in options:
            duration = USUAL_DURATION  # as a good policy lives for thousands of steps
        seeds = _seeds(seed, episodes)
        env, agent = _env(
            env_id, options | ({"mechanisms": rules} if rules else {}), others, policy
        )
        with closing(env):
            if duration is not None:
                ticks = env.unwrapped.arenas.worlds.scenario.ticks_in(parse_duration(duration))
                env = TimeLimit(env, max(ticks, 1))
            rate = fps or env.metadata["render_fps"]
            save_film(path, _episodes(env, agent, seeds, size, every, rate, progress), rate)
    return Path(path)


def _seeds(first: int, episodes: int | None) -> range:
    return range(first, first + whole_number("episodes", 1 if episodes is None else episodes, 1))


def _home_of(policy: Policy) -> tuple[ScenarioLike, dict[str, Any]]:
    if task_id := task_id_of(policy):
        return task_id, {}
    recipe = policy.card.get("recipe", {})
    trained_with = recipe.get("options", {})
    if drives_joints(policy.layout) and recipe.get("env") in MULTI_AGENT:
        return recipe["env"], {it: trained_with[it] for it in WORLD_OPTIONS if it in trained_with}
    return trained_in(policy) or (trained_with.get("scenario", "meadow"), {})


def _ecosystem(
    on: ScenarioLike, env_id: str | None, options: Mapping[str, Any], source: PolicyLike
) -> tuple[Scenario, Policy]:
    if env_id is None:
        require_unset("ids", "this is a scenario", options=options)
        return Scenario.load(on), load_policy(source)
    for option in options.keys() - WORLD_OPTIONS:
        raise unknown(f"option for a film of {env_id}", option, WORLD_OPTIONS)
    options = env_options({"scenario": "meadow", **MULTI_AGENT[env_id], **options})
    scenario, action = Scenario.load(options["scenario"]), options["action"]
    first = able_species(rules_for(scenario, action), action)[:1]
    policy = load_policy(source, layout := agents_layout(action, "classic", scenario, first))
    if policy.layout.discrete != layout.discrete and not drives_joints(layout):
        policy._require_layout(layout, env_id)
    return scenario, policy


def _env(
    env_id: str, options: Mapping[str, Any], others: Mapping[str, Policy], source: PolicyLike
) -> tuple[Any, Policy]:
    """As an evaluation has it: in an arena, a policy observes in its own way."""
    condition = in_env(env_id, options, others)
    policy = load_policy(source, condition.layout)
    condition.trial(policy, (), policy)  # which refuses a policy that does not fit
    own: dict[str, Any] = {"render_mode": "rgb_array"} | ({"deciders": others} if others else {})
    own |= {"observation": policy.layout} if env_id in ARENA_IDS else {}
    return make(env_id, **{**options, **own}), policy


def _episodes(
    env: Any, policy: Policy, seeds: range, size: int | None, every: int, fps: int, progress: bool
) -> Iterator[Frame]:
    def frames(done: int, seed: int) -> Iterator[Frame]:
        for number, step in enumerate(steps_of(env, policy, seed)):
            if number % every == 0 or step.is_last:
                yield _picture(env, size)
            report(done + step.is_last, f"step {number}")

    with reporting("Filming", len(seeds), show=progress) as report:
        for done, seed in enumerate(seeds):
            yield from with_pause(frames(done, seed), fps)


def _picture(env: Any, size: int | None) -> Frame:
    if arenas := getattr(env.unwrapped, "arenas", None):
        return draw_world(arenas.worlds, 0, size=size or ARENA_SIZE, focus=0)
    image = Image.fromarray(env.render())
    width = size or image.width
    return np.asarray(image.resize((width, round(image.height * width / image.width))))

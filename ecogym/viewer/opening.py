"""From what the user names to the show of it."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from ecogym.analysis.folders import open_run, refuse_part_of_a_run, unfinished_notice
from ecogym.anatomy.dna import PRESETS as BODIES
from ecogym.anatomy.genome import Genome
from ecogym.creatures.search import CreatureSearch, CreatureSettings, courses_of
from ecogym.deciders.layouts import require_animal_layout
from ecogym.deciders.loading import PolicyLike, load_policy, policy_names
from ecogym.deciders.policy import Policy
from ecogym.deciders.roster import Deciders, by_species
from ecogym.envs.animal import AnimalEnv
from ecogym.envs.creature import CreatureEnv
from ecogym.envs.registry import MULTI_AGENT, SINGLE_AGENT, env_ids, make
from ecogym.errors import EcogymError, choose, require_known_options
from ecogym.evaluation.homes import task_id_of, trained_in
from ecogym.evolution.start import earlier
from ecogym.recording.reader import Recording
from ecogym.runtime.files import PathLike, damage_reported
from ecogym.scenario.scenario import Scenario
from ecogym.sensors.base import Sensor
from ecogym.settings import merge
from ecogym.simulation.simulation import Simulation
from ecogym.suite import SUITE
from ecogym.tasks.suite.task import task_of
from ecogym.viewer.episodes import ArenaShow
from ecogym.viewer.lives import CreatureShow, by_a_policy, by_its_brain
from ecogym.viewer.shows import Live, Replay, Show
from ecogym.world.mechanisms.base import Mechanism

Source: TypeAlias = Simulation | Scenario | Policy | Genome | PathLike


def open_show(
    source: Source,
    *,
    seed: int | None = None,
    deciders: Mapping[str, Deciders] | None = None,
    policy: PolicyLike | None = None,
    options: Mapping[str, Any] | None = None,
    mechanisms: Iterable[Mechanism] | None = None,
    sensors: Iterable[Sensor] | None = None,
) -> Show:
    """See `ecogym.viewer.view`."""
    sort, thing, title = _identify(source)
    given = {"seed": seed, "deciders": deciders or None, "policy": policy, "options": options}
    for name, value in given.items():
        if value not in (None, {}) and name not in _TAKES[sort]:
            raise EcogymError(f"{title} is a {sort}, which takes no {name}.")
    options = {**(options or {}), **({"deciders": deciders} if deciders else {})}
    if (mechanisms or sensors) and (sort == "creature" or isinstance(thing, Simulation)):
        raise EcogymError(f"{title} is a {sort}, which takes no mechanisms or sensors.")
    options |= {"mechanisms": mechanisms} if mechanisms else {}
    match sort:
        case "scenario":
            return Live(Simulation(thing, seed or 0, deciders, mechanisms=mechanisms), title)
        case "simulation":
            if not isinstance(thing, Simulation):
                thing = Simulation.load(thing, mechanisms=mechanisms, sensors=sensors)
            return Live(thing, title)
        case "recording":
            recording = Recording(open_run(thing).path, mechanisms=mechanisms, sensors=sensors)
            recording.verify()
            replay = Replay(recording, title)
            replay.notice = unfinished_notice(recording)
            return replay
        case "creature":
            require_known_options(options, by_its_brain)
            return _creature_show(thing, title, options)
        case "policy":
            agent = load_policy(thing, sensors=sensors)
            if task_id := task_id_of(agent):
                return _in_task(task_id, agent, seed or 0, options)
            env_id, own = _home_of(agent)
            return _in_env(env_id, agent, seed or 0, merge(own, options))
        case _:
            policy = load_policy(policy, sensors=sensors) if policy and sensors else policy
            return (_in_task if thing in SUITE else _in_env)(thing, policy, seed or 0, options)


_NEVER_SCENARIOS = (
    *(".json", ".jsonl", ".csv", ".parquet", ".html", ".png", ".jpg", ".gif"),
    *(".urdf", ".xml", ".zip", ".pkl", ".pt", ".onnx", ".py"),
)
_TAKES = {
    "scenario": ("seed", "deciders"),
    "simulation": (),
    "recording": (),
    "creature": ("options",),
    "policy": ("seed", "deciders", "options"),
    "task": ("seed", "deciders", "policy", "options"),
}


def _identify(source: Source) -> tuple[str, Any, str]:
    """Which of `_TAKES` it is, what to open, and a title."""
    for kind, sort in ((Simulation, "simulation"), (Scenario, "scenario"), (Genome, "creature")):
        if isinstance(source, kind):
            return sort, source, f"This {sort}"
    if isinstance(source, Policy):
        return "policy", source, source.name
    if not isinstance(source, str) and not hasattr(source, "__fspath__"):
        raise EcogymError(f"The viewer cannot show a {type(source).__name__}.")
    path = Path(source)  # type: ignore[arg-type]
    named = {
        **dict.fromkeys(Scenario.presets(), "scenario"),
        **dict.fromkeys(env_ids(), "task"),
        **dict.fromkeys(policy_names(), "policy"),
        **dict.fromkeys(BODIES, "creature"),
    }
    is_name = isinstance(source, str) and source.strip().lower() in map(str.lower, named)
    if is_name or not (path.suffix or path.exists() or len(path.parts) > 1):
        name = choose("name", str(source).removeprefix("ecogym:"), named)
        if path.exists():
            what = "run" if (path / "run.json").is_file() else "folder" if path.is_dir() else "file"
            _tell(f"Showing ecogym's own {name}. For the {what}, write ./{source}.")
        return named[name], name, name
    return *_identify_path(path), path.resolve().name


def _identify_path(path: Path) -> tuple[str, Path]:
    if not path.exists():
        raise EcogymError(f"There is no file or folder at {path}.")
    if (path / "champion.dna").is_file():
        return "creature", path / "champion.dna"
    if (path / "policy.safetensors").is_file():
        return "policy", path
    if path.is_dir():
        return "recording", path
    match path.suffix.lower():
        case ".safetensors":
            return "simulation" if _holds_a_world(path) else "policy", path
        case ".dna":
            return "creature", path
        case ".toml":
            return "scenario", path
    refuse_part_of_a_run(path)
    if path.suffix.lower() in _NEVER_SCENARIOS:
        raise EcogymError(
            f"The viewer cannot show a {path.suffix} file such as {path}. It opens a scenario "
            "(.toml), a creature (.dna), a policy or a saved world (.safetensors), and the folder "
            "of a run, a training or a search."
        )
    return "scenario", path


def _as_lived_in(run: CreatureSettings) -> dict[str, Any]:
    return {"seconds": run.seconds, "engine": run.engine, "targets": courses_of(run)[0]}


def _creature_show(body: Genome | Path | str, title: str, options: dict[str, Any]) -> CreatureShow:
    """A search's champion lives as it did in the search, unless `options` say otherwise."""
    if isinstance(body, Path) and body.name.startswith("champion"):
        start = earlier(body.parent, CreatureSearch.name)
        if start:
            table = {k: it for k, it in start.settings.items() if k not in ("body", "fitness")}
            options = _as_lived_in(CreatureSettings.parse(table, body.parent)) | options
    if body == "steerer":
        run = CreatureSettings(engine="mujoco", seconds=60, courses=1)
        options = _as_lived_in(run) | options
    show = CreatureShow(by_its_brain(body, **options), title)
    if isinstance(body, str) and body in policy_names():
        env_id, _ = _home_of(load_policy(body))
        show.notice = (
            f"This is the body {body}, with no trained policy. "
            f"For the policy {body}, run: ecogym view {env_id} --policy {body}"
        )
    return show


def _tell(message: str) -> None:
    print(message, file=sys.stderr)


def _holds_a_world(path: Path) -> bool:
    from safetensors import safe_open

    with damage_reported(path, "simulation or policy"), safe_open(path, "numpy") as file:
        return "sites.time" in file.keys()  # noqa: SIM118


def _home_of(policy: Policy) -> tuple[str, dict[str, Any]]:
    """The environment that a policy was trained in, or the nearest to it, and its options."""
    if home := trained_in(policy):
        return home
    recipe = policy.card.get("recipe", {})
    options = recipe.get("options", {})
    require_animal_layout(policy)
    env_id = f"Rabbit{policy.layout.name.partition('-')[0].title()}-v0"
    if env_id not in SINGLE_AGENT:
        raise EcogymError(
            f"{policy.name} has no arena. Watch it in a scenario: meadow --decider rabbit=POLICY."
        )
    if recipe.get("env") not in MULTI_AGENT:
        return env_id, {}
    # It learned in a whole ecosystem, of which the wild arena is a sample.
    learners = options.get("species", "rabbit")
    learners = [learners] if isinstance(learners, str) else learners
    species = next((it for it in learners if policy.name.endswith(f"-{it}")), learners[0])
    scenario = options.get("scenario", "meadow")
    return env_id, {"species": species, "scenario": scenario, "arena": "wild", "until": "death"}


def _in_task(task_id: str, source: PolicyLike | None, seed: int, options: dict[str, Any]) -> Show:
    """A task's scenario as a simulation, in which a policy has the seats."""
    for name in options.keys() - {"deciders", "mechanisms"}:
        raise EcogymError(f"The viewer shows {task_id}'s own scenario, and takes no {name}.")
    task = task_of(task_id)
    policy = load_policy(task.script if source is None else source, task.layout())
    mix: dict[Any, float] = {policy: task.seats}
    strangers = task.scenario.species[task.species].count - task.seats
    if strangers > 0 and task.species in task.deciders:
        mix[task.deciders[task.species]] = strangers
    given = by_species(options.get("deciders"), task.scenario.species)
    deciders = task.deciders | {task.species: mix} | given
    simulation = Simulation(task.scenario, seed, deciders, mechanisms=options.get("mechanisms"))
    return Live(simulation, task_id if task.species in given else f"{policy.name} in {task_id}")


def _in_env(env_id: str, source: PolicyLike | None, seed: int, options: dict[str, Any]) -> Show:
    if env_id in MULTI_AGENT:
        raise EcogymError(
            f"To watch {env_id}'s world, name its scenario: meadow --decider rabbit=POLICY."
        )
    if "max_episode_steps" in options:
        raise EcogymError("The viewer shows whole episodes, and takes no max_episode_steps.")
    env = make(env_id, **options).unwrapped
    if isinstance(env, CreatureEnv):
        policy = load_policy("random" if source is None else source, env.layout)
        policy._require_layout(env.layout, env_id)
        return CreatureShow(by_a_policy(env, policy, seed), f"{policy.name} in {env_id}")
    if not isinstance(env, AnimalEnv):
        raise EcogymError(f"The viewer cannot show {env_id}. Use its render_mode.")
    scripted = "fsm" if env.layout.discrete else "fsm-steering"
    policy = load_policy(scripted if source is None else source, env.layout)
    require_animal_layout(policy)
    action = policy.layout.name.partition("-")[0]
    if policy.layout != env.layout and action == env.arenas.action and "observation" not in options:
        return _in_env(env_id, policy, seed, options | {"observation": policy.layout})
    policy._require_layout(env.layout, env_id)
    return ArenaShow(env, policy, seed, f"{policy.name} in a {env.arenas.species}'s arena")

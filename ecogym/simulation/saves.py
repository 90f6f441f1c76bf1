"""A simulation as one safetensors file: a named array for each field of each table."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from numpy.typing import NDArray

from ecogym.deciders.loading import PolicyLike, load_policy, restore_policy
from ecogym.deciders.policy import Layout, Policy
from ecogym.deciders.roster import Roster
from ecogym.errors import EcogymError, unknown
from ecogym.files import PathLike, damage_reported, read_arrays, write_arrays
from ecogym.scenario.scenario import Scenario
from ecogym.simulation.founding import empty_world
from ecogym.simulation.statistics import Statistics
from ecogym.world.batch import Capacity, Worlds
from ecogym.world.codes import State

FILE_VERSION = 1
_KIND = "simulation"


class Parts(NamedTuple):
    worlds: Worlds
    statistics: Statistics
    roster: Roster
    mixes: list[dict[int, float]]


def write(path: PathLike, parts: Parts) -> None:
    arrays = parts.worlds.columns() | parts.statistics.columns()
    deciders = []
    for number, policy in enumerate(parts.roster.policies):
        header, own = policy.stored() or ({"type": "code", "layout": vars(policy.layout)}, {})
        deciders.append(header)
        arrays |= {f"decider.{number}.{name}": array for name, array in own.items()}
    described = {
        "scenario": parts.worlds.scenario.model_dump(mode="json"),
        "deciders": deciders,
        "decider_names": parts.roster.names,
        "mixes": [list(mix.items()) for mix in parts.mixes],
    }
    write_arrays(path, _KIND, FILE_VERSION, described, arrays)


def read(path: PathLike, policies: Mapping[str, PolicyLike], threads: int) -> Parts:
    header, arrays = read_arrays(path, _KIND, FILE_VERSION)
    with damage_reported(path, _KIND):
        scenario = Scenario.parse(header["scenario"], path)
        rows = max(arrays["animals.id"].shape[1], arrays["events.subject"].shape[1])
        capacity = Capacity.of(scenario)._replace(animals=rows + 1)
        worlds = empty_world(scenario, capacity, threads)
        worlds.restore(arrays)
        statistics = Statistics(worlds)
        statistics.restore(arrays)
        mixes = [dict(mix) for mix in header["mixes"]]
        return Parts(worlds, statistics, _roster(path, header, arrays, policies), mixes)


def _roster(
    path: PathLike,
    header: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
    given: Mapping[str, PolicyLike],
) -> Roster:
    roster = Roster()
    roster.names = header["decider_names"]
    for name in given.keys() - set(roster.names):
        raise unknown("decider", name, roster.names)
    for number, (name, decider) in enumerate(zip(roster.names, header["deciders"], strict=True)):
        if name in given:
            layout = Layout.from_header(decider["layout"])
            policy = load_policy(given[name], layout)
            policy.require_layout(layout, f"the saved decider {name!r}")
        elif decider["type"] == "code" and not _is_in_use(number, header, arrays):
            policy = Policy(name, Layout.from_header(decider["layout"]))  # only keeps its place
        elif decider["type"] == "code":
            raise EcogymError(
                f"In {path} the decider {name!r} was Python code, which a file cannot hold. "
                f"Pass it again: Simulation.load(path, policies={{{name!r}: ...}})."
            )
        else:
            prefix = f"decider.{number}."
            own = {key.removeprefix(prefix): array for key, array in arrays.items()}
            policy = restore_policy(decider, own)
        roster.policies.append(policy)
    return roster


def _is_in_use(decider: int, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> bool:
    unborn = arrays["animals.pregnant"] & (arrays["animals.sire.decider"] == decider)
    held = ((arrays["animals.decider"] == decider) | unborn) & (
        arrays["animals.state"] != State.DEAD
    )
    return bool(held.any()) or any(decider in dict(mix) for mix in header["mixes"])

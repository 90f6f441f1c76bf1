"""A simulation as one safetensors file: a named array for each field of each table."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.decisions import OUTSIDE
from ecogym.deciders.layouts import require_animal_layout
from ecogym.deciders.loading import PolicyLike, load_policy, restore_policy
from ecogym.deciders.policy import Layout
from ecogym.deciders.roster import Roster, Vacancy
from ecogym.errors import EcogymError, unknown
from ecogym.runtime.files import PathLike, damage_reported, read_arrays, write_arrays
from ecogym.scenario.scenario import Scenario
from ecogym.simulation.founding import empty_world
from ecogym.simulation.statistics import Statistics
from ecogym.world.codes import State
from ecogym.world.store import Capacity, Store
from ecogym.world.validation import require, require_sound, require_within

FILE_VERSION = 1
_KIND = "simulation"


class Parts(NamedTuple):
    worlds: Store
    statistics: Statistics
    roster: Roster
    mixes: list[dict[int, float]]


def write(path: PathLike, parts: Parts) -> None:
    arrays = parts.worlds.columns() | parts.statistics.columns()
    deciders, in_use = [], _deciders_in_use(arrays, parts.mixes)
    for number, policy in enumerate(parts.roster.policies):
        header, own = policy._stored() or ({}, {})
        if not header or (own and number not in in_use):  # a replaced network only keeps its place
            header, own = {"type": "code", "layout": vars(policy.layout)}, {}
            header["fingerprint"] = policy._fingerprint()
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
        worlds = empty_world(scenario, _capacity(scenario, arrays), threads)
        worlds.restore(arrays)
        statistics = Statistics(worlds)
        statistics.restore(arrays)
        require_sound(worlds, worlds.columns() | statistics.columns())
        mixes = [dict(mix) for mix in header["mixes"]]
        parts = Parts(worlds, statistics, _roster(path, header, arrays, policies), mixes)
        _check_references(parts)
        return parts


def _capacity(scenario: Scenario, arrays: Mapping[str, NDArray[Any]]) -> Capacity:
    """The file must hold what it declares, so that a small one cannot make a huge world."""
    usual = Capacity.of(scenario)
    require(arrays["cells.height"].shape == (1, usual.cells), "land")
    for name, array in arrays.items():
        require(array.size > 0 or max(array.shape) <= 2**10, f"shape of {name}")
    rows = max(arrays["animals.id"].size, arrays["events.subject"].size)
    return usual._replace(animals=rows + 1)


def _check_references(parts: Parts) -> None:
    """From the animals to the deciders and the statistics."""
    living, deciders = parts.worlds.living_animals(0), len(parts.roster.policies)
    for holder in (living, living["sire"][living["pregnant"]]):
        require_within(holder["decider"], OUTSIDE, deciders, "animals' deciders")
        require_within(holder["generation"], 0, len(parts.statistics.moments) - 1, "generations")
    species = len(parts.worlds.scenario.species)
    require(len(parts.mixes) == species, "deciders")
    for mix in parts.mixes:
        require_within(np.array(list(mix), np.int64), OUTSIDE, deciders, "deciders")
        require(min(mix.values()) >= 0 and np.isclose(sum(mix.values()), 1), "deciders' shares")
    counts = np.bincount(living["species"], minlength=species)
    require(counts == parts.statistics.animal_counts(), "totals")


def _roster(
    path: PathLike,
    header: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
    given: Mapping[str, PolicyLike],
) -> Roster:
    roster, names = Roster(), header["decider_names"]
    in_use = _deciders_in_use(arrays, map(dict, header["mixes"]))
    for name in given.keys() - set(names):
        raise unknown("decider", name, names)
    for number, (name, decider) in enumerate(zip(names, header["deciders"], strict=True)):
        if name in given:
            layout = Layout.from_header(decider["layout"])
            policy = load_policy(given[name], layout)
            policy._require_layout(layout, f"the saved decider {name!r}")
        elif decider["type"] == "code" and number not in in_use:
            layout = Layout.from_header(decider["layout"])
            policy = Vacancy(name, layout, decider.get("fingerprint"))
        elif decider["type"] == "code":
            raise EcogymError(
                f"In {path} the decider {name!r} was Python code, which a file cannot hold. "
                f"Pass it again: Simulation.load(path, policies={{{name!r}: ...}})."
            )
        else:
            prefix = f"decider.{number}."
            own = {key.removeprefix(prefix): array for key, array in arrays.items()}
            policy = restore_policy(decider, own)
        require_animal_layout(policy)
        roster.append(policy, name)
    return roster


def _deciders_in_use(
    arrays: Mapping[str, NDArray[Any]], mixes: Iterable[Mapping[int, float]]
) -> set[int]:
    """Those of the living, of the unborn, and of animals yet to be spawned."""
    living = arrays["animals.state"] != State.DEAD
    unborn = arrays["animals.sire.decider"][living & arrays["animals.pregnant"]]
    return set(np.union1d(arrays["animals.decider"][living], unborn).tolist()).union(*mixes)

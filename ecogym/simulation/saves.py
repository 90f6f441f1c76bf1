"""A simulation as one safetensors file: a named array for each field of each table.

A file holds nothing that can be rebuilt from the rest, and a column that it lacks is zero.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ecogym.deciders.decisions import OUTSIDE
from ecogym.deciders.layouts import GivenSensors, require_animal_layout
from ecogym.deciders.loading import PolicyLike, load_policy, restore_policy
from ecogym.deciders.policy import Masks, Noise, Observations, Policy, layout_header
from ecogym.deciders.roster import Roster, Vacancy
from ecogym.errors import EcogymError, unknown
from ecogym.runtime.files import PathLike, damage_reported, read_arrays, write_arrays
from ecogym.scenario.heightmap import Heightmap
from ecogym.scenario.scenario import Scenario
from ecogym.sensors.base import Sensor
from ecogym.simulation.engine import Engine
from ecogym.simulation.migrations import FILE_VERSION, Arrays, Header, migrate
from ecogym.simulation.statistics import Statistics
from ecogym.world import editing
from ecogym.world.building import Group, Start
from ecogym.world.codes import NOBODY, State
from ecogym.world.mechanisms.base import AbsentMechanism, Mechanism, declarations
from ecogym.world.phases import Phase, run_phases
from ecogym.world.store import Capacity, Store, causes_of
from ecogym.world.validation import require, require_valid, require_within

_KIND = "simulation"
_REBUILT = ("plot_counts", "animal_starts", "animal_blocks", "shore_starts", "shore_blocks")


class Code(NamedTuple):
    """What a file holds only by name, given again."""

    policies: Mapping[str, PolicyLike] | None = None
    mechanisms: Iterable[Mechanism] | None = None
    sensors: Iterable[Sensor] | None = None
    is_optional: bool = False  # what is missing is then needed only to run the world on


def write(path: PathLike, engine: Engine) -> None:
    worlds, scenario = engine.worlds, engine.worlds.scenario
    arrays = {name: it for name, it in worlds.columns().items() if not name.startswith(_REBUILT)}
    arrays |= engine.statistics.columns()
    if scenario.terrain.heightmap:
        arrays["heightmap"] = scenario.terrain.heightmap.levels
    deciders, in_use = [], _deciders_in_use(arrays, engine.mixes)
    for number, policy in enumerate(engine.roster.policies):
        header, own = policy._stored() or ({}, {})
        if not header or (own and number not in in_use):  # a replaced network only keeps its place
            header, own = {"type": "code", "layout": layout_header(policy.layout)}, {}
            header["fingerprint"] = policy._fingerprint()
        deciders.append(header)
        arrays |= {f"decider.{number}.{name}": array for name, array in own.items()}
    described = {
        "scenario": scenario.model_dump(mode="json", exclude={"terrain": {"heightmap"}}),
        "mechanisms": [it.header() for it in worlds.declared],
        "deciders": deciders,
        "decider_names": engine.roster.names,
        "mixes": [list(mix.items()) for mix in engine.mixes],
    }
    write_arrays(path, _KIND, FILE_VERSION, described, arrays)


def read(path: PathLike, code: Code, threads: int) -> Engine:
    header, arrays = read_arrays(path, _KIND, FILE_VERSION)
    with damage_reported(path, _KIND):
        migrate(header, arrays)
        if "heightmap" in arrays:
            header["scenario"]["terrain"]["heightmap"] = Heightmap(arrays["heightmap"])
        require(not isinstance(header["scenario"]["terrain"].get("heightmap"), str), "heightmap")
        scenario = Scenario.parse(header["scenario"], path)
        mechanisms = _mechanisms(path, header["mechanisms"], code)
        worlds = Store(scenario, 1, _capacity(scenario, arrays), threads, mechanisms)
        worlds.restore({name: it for name, it in arrays.items() if not name.startswith(_REBUILT)})
        _renumber_causes(worlds, header["mechanisms"])
        statistics = Statistics(worlds)
        statistics.restore(arrays)
        require_valid(worlds, worlds.columns() | statistics.columns())
        mixes = [dict(mix) for mix in header["mixes"]]
        engine = Engine(worlds, statistics, _roster(path, header, arrays, code), mixes)
        _check_references(engine)
        _rebuild(worlds)
    _begin_additions(worlds, header["mechanisms"])
    return engine


def _capacity(scenario: Scenario, arrays: Arrays) -> Capacity:
    """The file must hold what it declares, so that a small one cannot make a huge world."""
    usual = Capacity.of(scenario)
    require(arrays["cells.height"].shape == (1, usual.cells), "land")
    for name, array in arrays.items():
        shape = array.shape[:2] if name.startswith("bodies.") else array.shape  # the rest is fixed
        require(array.size > 0 or max(shape) <= 2**10, f"shape of {name}")
    return usual._replace(
        animals=max(arrays["animals.id"].size, arrays["events.subject"].size) + 1,
        plants=arrays["plants.id"].size + scenario.most_sprouts,
        others=arrays["corpses.meat"].size if scenario.has_society else 0,
    )


def _rebuild(worlds: Store) -> None:
    tables, everyone = worlds.tables, worlds.everyone
    regions = tables.cells["region"].copy()  # a second survey finds the same under other numbers
    require(worlds.build(everyone, Group.table(1, 0), Start.SURVEY) == NOBODY, "land")
    tables.cells["region"] = regions
    editing.recount_plots(tables.sites, tables.plants[0], tables.plot_counts[0])
    run_phases(tables, worlds.scratch[0], everyone, Phase.INDEX.value, 0, 1)
    worlds.survey_land(everyone)


def _mechanisms(path: PathLike, saved: list[Header], code: Code) -> list[Mechanism]:
    """The saved ones in their order, and then any others that were given."""
    given = {it.mechanism.name: it for it in declarations(code.mechanisms)}
    found: list[Mechanism] = []
    for header in saved:
        absent = AbsentMechanism(header)
        if declared := given.pop(absent.name, None):
            declared.require_all_of(absent, path)
        elif not code.is_optional:
            raise absent.error(f"Pass it again: Simulation.load({str(path)!r}, mechanisms=[...]).")
        found.append(declared.mechanism if declared else absent)
    return found + [it.mechanism for it in given.values()]


def _renumber_causes(worlds: Store, saved: list[Header]) -> None:
    names = causes_of(worlds.scenario, (header["causes"] for header in saved))
    causes = worlds.latest_events(0)["cause"]
    require_within(causes, NOBODY, len(names), "events")
    causes[:] = np.array([*map(worlds.causes.index, names), NOBODY])[causes]


def _begin_additions(worlds: Store, saved: list[Header]) -> None:
    """To a mechanism or a gene that the file lacks, the living are founders."""
    genes = {header["name"]: header["genes"] for header in saved}
    for adapter in worlds.adapters:
        if (name := adapter.mechanism.name) not in genes:
            zero = np.zeros(1, np.int64)
            adapter.on_arrival(worlds, worlds.everyone, zero, zero)
            adapter.call_on_start(worlds, worlds.everyone)
            adapter.call_on_arrival(worlds, worlds.everyone, zero)
        else:
            for gene in adapter.mechanism.genes.keys() - genes[name].keys():
                adapter.found_gene(worlds, gene, worlds.living_rows(0))
    if len(worlds.adapters) > len(saved):  # a hook may have moved animals
        run_phases(worlds.tables, worlds.scratch[0], worlds.everyone, Phase.INDEX.value, 0, 1)
    worlds.raise_failure()


def _check_references(engine: Engine) -> None:
    """From the animals to the deciders and the statistics."""
    living, deciders = engine.worlds.living_animals(0), len(engine.roster.policies)
    for holder in (living, living["sire"][living["pregnant"]]):
        require_within(holder["decider"], OUTSIDE, deciders, "animals' deciders")
        require_within(holder["generation"], 0, len(engine.statistics.moments) - 1, "generations")
    species = len(engine.worlds.scenario.species)
    require(len(engine.mixes) == species, "deciders")
    for mix in engine.mixes:
        require_within(np.array(list(mix), np.int64), OUTSIDE, deciders, "deciders")
        require(min(mix.values()) >= 0 and np.isclose(sum(mix.values()), 1), "deciders' shares")
    for number, policy in enumerate(engine.roster.policies):
        memories = engine.worlds.memories
        if policy._inherits and number in memories and memories.width(number) != policy.memory_size:
            raise EcogymError(
                f"The decider {engine.roster.names[number]!r} was saved with "
                f"{memories.width(number)} values of memory for each animal, and now has "
                f"{policy.memory_size}."
            )
    counts = np.bincount(living["species"], minlength=species)
    require(counts == engine.statistics.animal_counts(), "totals")


def _roster(path: PathLike, header: Header, arrays: Arrays, code: Code) -> Roster:
    roster, names, given = Roster(), header["decider_names"], code.policies or {}
    in_use = _deciders_in_use(arrays, map(dict, header["mixes"]))
    sensors = GivenSensors(code.sensors)
    for name in () if code.is_optional else given.keys() - set(names):
        raise unknown("decider", name, names)
    for number, (name, decider) in enumerate(zip(names, header["deciders"], strict=True)):
        layout, is_code = sensors.layout(decider["layout"]), decider["type"] == "code"
        if name in given and (is_code or not code.is_optional):
            policy = load_policy(given[name], layout)
            policy._require_layout(layout, f"the saved decider {name!r}")
        elif not is_code:
            prefix = f"decider.{number}."
            own = {key.removeprefix(prefix): array for key, array in arrays.items()}
            policy = restore_policy(decider, own, sensors)
        elif number not in in_use:
            policy = Vacancy(name, layout, decider.get("fingerprint"))
        elif code.is_optional:
            policy = _AbsentPolicy(name, layout)
        else:
            raise EcogymError(
                f"In {path} the decider {name!r} was Python code, which a file cannot hold. "
                f"Pass it again: Simulation.load(path, policies={{{name!r}: ...}})."
            )
        require_animal_layout(policy)
        if number in in_use and not code.is_optional:
            sensors.require_all(policy.layout, path, "Simulation.load")
        roster.append(policy, name)
    return roster


class _AbsentPolicy(Policy):
    """Keeps the place of a decider that was Python code, so that its world can be looked at."""

    def decide(
        self, observations: Observations, masks: Masks | None, noise: Noise | None
    ) -> ArrayLike:
        raise EcogymError(
            "it was Python code, which a recording cannot hold. "
            f"Give it again as policies={{{self.name!r}: ...}}, or swap it for another."
        )


def _deciders_in_use(arrays: Arrays, mixes: Iterable[Mapping[int, float]]) -> set[int]:
    """Those of the living, of the unborn, and of animals yet to be spawned."""
    living = arrays["animals.state"] != State.DEAD
    unborn = arrays["animals.sire.decider"][living & arrays["animals.pregnant"]]
    return set(np.union1d(arrays["animals.decider"][living], unborn).tolist()).union(*mixes)

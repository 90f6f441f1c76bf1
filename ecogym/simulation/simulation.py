"""The full simulator."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic_core import to_jsonable_python

from ecogym.anatomy.genome import Genome
from ecogym.deciders.decisions import OUTSIDE
from ecogym.deciders.loading import PolicyLike
from ecogym.deciders.policy import Policy
from ecogym.deciders.roster import Deciders, Roster, by_species
from ecogym.errors import EcogymError, choose, whole_number
from ecogym.rendering.weather import Weather
from ecogym.runtime.files import PathLike
from ecogym.runtime.interrupts import uninterrupted
from ecogym.runtime.progress import progress as reporting
from ecogym.scenario.plants import MAX_PLANTS
from ecogym.scenario.scenario import Scenario, ScenarioLike
from ecogym.scenario.species import MAX_ANIMALS
from ecogym.seeds import MAX_SEED
from ecogym.sensors.base import Sensor
from ecogym.settings import merge, parse_duration
from ecogym.simulation import changing, founding, minds, saves, views
from ecogym.simulation.engine import SORT_INTERVAL, Engine
from ecogym.simulation.statistics import Statistics
from ecogym.simulation.views import Columns
from ecogym.world import editing
from ecogym.world.codes import Cause
from ecogym.world.mechanisms.base import Mechanism
from ecogym.world.records import Table
from ecogym.world.store import Capacity, Store


class Simulation:
    """An evolving ecosystem.

    Args:
        scenario: A preset's name, a TOML file or a `Scenario`.
        seed: Fixes the land, the founders and every later chance.
        deciders: For some species a policy, its name or its path, or a dict of those with their
            shares. Other species follow `fsm`.
        threads: How many share the work of a large world. The results do not depend on it.
        mechanisms: Rules of your own. See `ecogym.Mechanism`.
        engine: "pybullet" or "mujoco", in place of the scenario's, for species with a `body`.

    Example:
        >>> sim = ecogym.Simulation("glade", seed=0, deciders={"rabbit": "rabbit-priority"})
        >>> sim.populations()
        {'rabbit': 60, 'wolf': 6, 'mushroom': 150, 'grass': 40}
        >>> sim.run("2min")
        >>> sim.animals()["energy"].mean()
        >>> sim.save("world.safetensors")
        >>> ecogym.Simulation.load("world.safetensors").digest() == sim.digest()
        True
    """

    engine: Engine
    """Its workings, for ecogym's other parts. They may differ in the next release."""

    def __init__(
        self,
        scenario: ScenarioLike = "meadow",
        seed: int = 0,
        deciders: Mapping[str, Deciders] | None = None,
        *,
        threads: int = 1,
        mechanisms: Iterable[Mechanism] | None = None,
        engine: str | None = None,
    ) -> None:
        rules = Scenario.load(scenario)
        rules = rules if engine is None else rules.changed(engine=engine)
        rules = rules.at(0) if rules.changes else rules
        seed = whole_number("seed", seed, 0, MAX_SEED)
        chosen = by_species(deciders, rules.species)
        roster = Roster()
        mixes = [roster.enrol_for(chosen.get(it, "fsm"), rules) for it in rules.species]
        roster.require_room(zip(mixes, (it.count for it in rules.species.values()), strict=True))
        worlds = Store(rules, 1, Capacity.of(rules), threads, mechanisms)
        self.engine = Engine(worlds, Statistics(worlds), roster, mixes)
        founding.make_land(worlds, seed)
        changing.require_land_to_come(worlds)
        with self.engine.changing():
            founding.place(worlds, founding.founders(worlds), is_start=True)
            for kind, mix in enumerate(mixes):
                self.engine.hand_over(kind, mix)
        self.engine.statistics.take_census(0.0)

    @classmethod
    def _around(cls, engine: Engine) -> Self:
        self = cls.__new__(cls)
        self.engine = engine
        return self

    def __repr__(self) -> str:
        return f"<Simulation at {self.time:g} s: {self.populations()}>"

    @property
    def scenario(self) -> Scenario:
        """The rules of this world now, with the `changes` that are still to come."""
        return self.engine.worlds.scenario

    @scenario.setter
    def scenario(self, _: Scenario) -> None:
        raise EcogymError("A world keeps its scenario. Call change(), or make a new Simulation.")

    @property
    def seed(self) -> int:
        """The seed of all this world's chances. It cannot be assigned."""
        return int(self.engine.worlds.tables.sites["seed"][0])

    @seed.setter
    def seed(self, _: int) -> None:
        raise EcogymError("A world keeps its seed. For another, make a new Simulation.")

    @property
    def time(self) -> float:
        """Simulated seconds since the start."""
        return self.engine.time

    # Running

    @uninterrupted
    def step(self) -> None:
        """Let every animal decide once, and advance by one tick. Ctrl-C waits for its end."""
        engine = self.engine
        if any(OUTSIDE in mix for mix in engine.mixes):
            raise EcogymError("This world has an environment's agents in it. Step the environment.")
        engine.advance()
        engine.tidy()
        engine.announce()

    def run(
        self,
        seconds: float | str,
        *,
        observer: Callable[[Simulation], object] | None = None,
        progress: bool = False,
    ) -> None:
        """Go on for some simulated time.

        Args:
            seconds: A number, or text such as `"2h"` or `"90 min"`.
            observer: Called with this simulation after every tick.
            progress: Whether to show progress on stderr.

        Raises:
            PolicyError: A policy raised or gave an invalid action. That tick has not begun.
            MechanismError: A mechanism or a sensor of your own failed.

        Example:
            >>> times = []
            >>> ecogym.Simulation("glade").run(2, observer=lambda sim: times.append(sim.time))
            >>> times
            [0.5, 1.0, 1.5, 2.0]
        """
        ticks = self.scenario.ticks_in(parse_duration(seconds))
        with reporting("Simulating", ticks, show=progress) as report:
            for done in range(1, ticks + 1):
                self.step()
                if observer is not None:
                    observer(self)
                if progress and (done % SORT_INTERVAL == 0 or done == ticks):
                    counts = self.engine.statistics.animal_counts()
                    named = zip(self.scenario.species, counts, strict=True)
                    report(done, ", ".join(f"{name} {count}" for name, count in named))

    def listen(self, callback: Callable[[Simulation], object]) -> Callable[[], None]:
        """Be told of everything that happens from now on, whoever steps or changes the world.

        Args:
            callback: Called with this simulation after each tick and each change, when `events()`
                are those of that tick or change. It is not told of changes that it makes itself.

        Returns:
            A function that ends the listening.

        Example:
            >>> sim = ecogym.Simulation("glade")
            >>> stop = sim.listen(lambda sim: print(sim.events()["event"]))
            >>> ids = sim.spawn("wolf", 2)
            ['arrival' 'arrival']
            >>> stop()
        """
        if not callable(callback):
            raise EcogymError(f"listen takes a function of the simulation, not {callback!r}.")
        callbacks, own = self.engine.callbacks, functools.partial(callback, self)
        callbacks.append(own)

        def stop() -> None:
            with contextlib.suppress(ValueError):
                callbacks.remove(own)

        return stop

    # Looking

    def populations(self) -> dict[str, int]:
        """Count the living.

        Returns:
            The number of each kind of animal and plant. An extinct kind stays, as 0.
        """
        counts = self.engine.statistics.animal_counts() + self.engine.statistics.plant_counts()
        return dict(zip(self.scenario.kinds, counts, strict=True))

    def animals(self) -> Columns:
        """List the living animals, in order of id.

        Returns:
            A dict of arrays, which `pandas.DataFrame` takes. Its columns include `id`, `species`,
            `decider`, `state`, `x`, `y`, `heading`, `energy`, `hydration`, `urge`, `age`,
            `generation`, `mother` and `father` (ids, or -1), every gene, and what mechanisms add.
            `Brains` add `lineage`, the id of the founder from which a brain descends, and
            `brain_mutation`. A `body` adds its genes, `mass`, `z`, `facing`, `fallen`, `falls`,
            `work` and `progress`.
        """
        found = views.animal_columns(self.engine.worlds, self.engine.roster.names)
        return found | minds.brain_columns(self.engine) | found

    def policy_of(self, id: int) -> Policy:
        """Find what decides for one animal.

        Args:
            id: That of a living animal.

        Returns:
            Under `Brains`, a copy of its own network: an ordinary policy, which does not evolve
            and costs no upkeep. Otherwise the policy that it shares with others.

        Example:
            >>> sim = ecogym.Simulation("glade", deciders={"rabbit": "brains"})
            >>> sim.policy_of(sim.animals()["id"][0]).save("rabbit.safetensors")
        """
        return minds.policy_of(self.engine, self.engine.row_of(id))

    def genome_of(self, id: int) -> Genome:
        """Find the DNA of one animal that has a body.

        Args:
            id: That of a living animal.

        Returns:
            Its own parts, motors and brain, which `ecogym.creatures` can save, run and evolve.

        Example:
            >>> sim = ecogym.Simulation("menagerie")
            >>> len(sim.genome_of(0).parts)
            5
        """
        row, bodies = self.engine.row_of(id), self.engine.worlds.bodies
        if not (bodies and bodies.is_embodied[self.engine.worlds.animals["species"][row]]):
            raise EcogymError(f"Animal {id} has no DNA, as its species has no body.")
        return bodies.genome_of(row)

    def plants(self) -> Columns:
        """List the standing plants.

        Their ids are a series of their own, so a plant and an animal can have the same id.

        Returns:
            A dict of arrays: `id`, `kind`, `x`, `y` and `age`. A woodland adds its plants' growth,
            fruit, parents and genes.
        """
        return views.plant_columns(self.engine.worlds)

    def maps(self) -> Columns:
        """Read the land.

        Returns:
            Its `height` and `ground`, as arrays by row from the south and by column. A woodland
            also has its `soil`, and the share of the `light` that reaches the ground. A climate
            adds `dry_bed`, where a drought has made land of water, and grazing adds `fertility`.
        """
        return self.engine.worlds.maps(0)

    def weather(self) -> dict[str, float]:
        """Read the sky. In a world without a `climate` it is always noon in spring.

        Returns:
            `daylight`, `winter` and `drought`, each from 0 to 1. `time_of_day` and `time_of_year`,
            the shares of each that have passed since noon and since the middle of spring.
            `shore_retreat`, the metres by which a drought has drawn the water back.

        Example:
            >>> nights = ecogym.Scenario.load("glade").changed(climate={"day_length": 20})
            >>> sim = ecogym.Simulation(nights)
            >>> sim.run(10)
            >>> sim.weather()["time_of_day"], sim.weather()["daylight"]
            (0.5, 0.0)
        """
        return Weather.of(self.engine.worlds)._asdict()

    def burrows(self) -> Columns:
        """List the burrows that have not fallen in.

        Returns:
            A dict of arrays: `x` and `y`.
        """
        return views.burrow_columns(self.engine.worlds)

    def corpses(self) -> Columns:
        """List the corpses that still have meat.

        Returns:
            A dict of arrays: `species`, `x`, `y` and `meat`.
        """
        return views.corpse_columns(self.engine.worlds)

    def events(self) -> Columns:
        """List what happened in the last tick or change.

        Returns:
            A dict of arrays. `event` is `arrival`, `birth`, `death`, `meal`, `drink` or `mating`.
            `subject` is an animal's id, with its `species`, `x`, `y`, `age` and `generation`.
            `other` is its mother, killer, prey or partner, and `second` its father. `cause` is that
            of a death, `amount` is energy or water, and `waste` is food that found no room.
        """
        return views.event_columns(self.engine.worlds)

    def statistics(self) -> dict[str, Any]:
        """Sum up everything that has been counted so far.

        Returns:
            Plain values that `json.dump` takes: the `seed`, `time` and `populations`, their
            `history`, and under `species` each one's births, deaths, energy and generations.
        """
        return {"seed": self.seed, "time": self.time, **self.engine.statistics.summary()}

    def render(self, size: int = 720, *, follow: int | None = None) -> Table:
        """Draw the world from above, or one animal from close by.

        Args:
            size: The pixels across the map, from 64 to 8,192.
            follow: The id of a living animal, for a view from the side, with any bodies in it.

        Returns:
            An RGB picture, of shape (height, width, 3).

        Example:
            >>> from PIL import Image
            >>> Image.fromarray(ecogym.Simulation("glade").render(400)).save("glade.png")
        """
        from ecogym.rendering.frames import draw_world

        size = whole_number("size", size, 64, 8192)
        if follow is None:
            return draw_world(self.engine.worlds, 0, size=size)
        from ecogym.creatures.embodied.closeup import CloseUp

        return CloseUp(self.engine.worlds, self.engine.row_of(follow), size).frame()

    def film(
        self,
        path: PathLike,
        seconds: float | str,
        *,
        follow: int | None = None,
        size: int | None = None,
        fps: int | None = None,
        every: int = 1,
        progress: bool = False,
    ) -> None:
        """Go on for some simulated time, and write a film of it.

        Args:
            path: It ends in `.gif`, or in `.mp4`, which needs the `video` extra.
            seconds: As for `run`.
            follow: The id of a living animal, to film from close by and at its true speed. Without
                one the world is seen from above, with a frame for each tick.
            size: The width in pixels: by default 720, or 480 from close by.
            fps: Frames a second: by default 10, or 15 from close by.
            every: So many times faster, as frames are left out.
            progress: Whether to show it on stderr.

        Example:
            >>> ecogym.Simulation("menagerie").film("trotter.gif", 1, follow=0, size=120)
        """
        from ecogym.simulation import films

        ticks = self.scenario.ticks_in(parse_duration(seconds))
        films.write(self, path, ticks, follow, size, fps, every, progress)

    # Changing

    @uninterrupted
    def spawn(
        self,
        species: str,
        count: int = 1,
        *,
        at: tuple[float, float] | None = None,
        decider: Deciders | None = None,
        genes: Mapping[str, ArrayLike] | None = None,
    ) -> Table:
        """Add grown animals.

        Args:
            species: One of the scenario's.
            count: How many.
            at: A point (x, y), on the land nearest to which they stand. By default anywhere.
            decider: By default their species'.
            genes: For some genes a value, or one for each animal. The rest are drawn.

        Returns:
            Their ids.

        Example:
            >>> sim = ecogym.Simulation("glade")
            >>> len(sim.spawn("rabbit", 10, at=(50, 50), genes={"size": 1.5}))
            10
        """
        engine, worlds = self.engine, self.engine.worlds
        kind, first = engine.species_number(species), engine.rows_used
        name = list(self.scenario.species)[kind]
        count = whole_number("count", count, 0, max(MAX_ANIMALS - len(engine.living()), 0))
        group = founding.group_of(self.scenario, kind, count, at, is_plant=False)
        given = founding.checked_genes(worlds, name, count, {} if genes is None else genes)
        with engine.changing():
            engine.make_room(first + count)  # what can run out of memory comes before any change
            mix = engine.mixes[kind] if decider is None else engine.enrol(decider)
            minds.require_room(engine, engine.living(), mix, count)
            lots = founding.lots(worlds, count, mix)
            ids: Table = np.arange(count) + worlds.tables.sites["next_animal_id"][0]
            founding.place(worlds, group, given)
            founding.deal(worlds, slice(first, first + count), lots)
            names = (*engine.roster.names, "agent")
            shares = {names[it]: own / count for it, own in Counter(lots.tolist()).items()}
            point = None if at is None else (float(at[0]), float(at[1]))
            settings = {"genes": {it: values.tolist() for it, values in given.items()}}
            engine.note(
                "spawn", name, count, deciders=shares, at=point, settings=settings if given else {}
            )
        return ids

    @uninterrupted
    def remove(self, ids: int | Iterable[int]) -> None:
        """Take living animals out of the world. Their cause of death is `removal`.

        Args:
            ids: One or more from `animals()`. Do not pass plants' ids: they are a
                series of their own, and would remove whichever animals have the same numbers.

        Example:
            >>> sim = ecogym.Simulation("glade")
            >>> animals = sim.animals()
            >>> sim.remove(animals["id"][animals["species"] == "wolf"])
            >>> sim.populations()["wolf"]
            0
        """
        engine, worlds = self.engine, self.engine.worlds
        rows = _rows_of(ids, engine.living(), worlds.animals["id"], "living animal")
        with engine.changing():
            worlds.tables.sites["event_count"] = 0
            editing.kill(worlds.tables, rows, Cause.REMOVAL.value)
            for name, count in Counter(
                worlds.animal_columns["species"].read(rows).tolist()
            ).items():
                engine.note("remove", name, count)

    @uninterrupted
    def sow(self, kind: str, count: int = 1, *, at: tuple[float, float] | None = None) -> Table:
        """Add plants, with ages drawn as for those with which a world begins.

        Args:
            kind: One of the scenario's plants.
            count: How many.
            at: A point (x, y), on the land nearest to which they stand. By default anywhere.

        Returns:
            Their ids.

        Example:
            >>> len(ecogym.Simulation("glade").sow("mushroom", 50))
            50
        """
        engine, worlds, scenario = self.engine, self.engine.worlds, self.scenario
        name, site = choose("plant", kind, scenario.plants), worlds.tables.sites[0]
        count = whole_number("count", count, 0, max(MAX_PLANTS - int(site["plant_count"]), 0))
        group = founding.group_of(
            scenario, list(scenario.plants).index(name), count, at, is_plant=True
        )
        with engine.changing():
            worlds.reserve(changing.room_for_plants(worlds, scenario, count))
            ids: Table = np.arange(count) + site["next_plant_id"]
            founding.place(worlds, group)
            engine.note("sow", name, count, at=None if at is None else (float(at[0]), float(at[1])))
        return ids

    @uninterrupted
    def remove_plants(self, ids: int | Iterable[int]) -> None:
        """Take plants away for good: they do not regrow.

        Args:
            ids: One or more from `plants()`.

        Example:
            >>> sim = ecogym.Simulation("glade")
            >>> sim.remove_plants(sim.plants()["id"][:10])
        """
        engine, worlds = self.engine, self.engine.worlds
        standing = worlds.standing_in(worlds.everyone)
        rows = _rows_of(ids, standing, worlds.tables.plants["id"][0], "standing plant")
        with engine.changing():
            worlds.tables.sites["event_count"] = 0
            editing.uproot(worlds.tables, rows, False)
            for name, count in Counter(worlds.plant_columns["kind"].read(rows).tolist()).items():
                engine.note("remove_plants", name, count)

    @uninterrupted
    def change(self, **tables: Any) -> None:
        """Give the running world other settings. One that it cannot take leaves it as it was.

        Args:
            **tables: `plants`, `species`, `terrain`, and those that it has of `woodland`, `effort`,
                `stealth`, `climate`, `grazing` and `calls`, as `Scenario.changed` takes them. Of
                the terrain, only `water_level` can change.

        Example:
            >>> sim = ecogym.Simulation("glade")
            >>> sim.change(plants={"mushroom": {"nutrition": 15}}, terrain={"water_level": 0.2})
        """
        engine, scenario = self.engine, self.scenario.altered(tables)
        scenario.at(np.inf)  # the changes that are still to come must remain possible
        with engine.changing():
            changing.take_on(engine.worlds, scenario)
            engine.worlds.tables.sites["event_count"] = 0
            engine.note("change", settings=to_jsonable_python(merge({}, tables), fallback=repr))

    @uninterrupted
    def set_decider(self, species: str, decider: Deciders) -> None:
        """Hand all animals of a species, and those spawned later, to a policy or a mix of them.

        Args:
            species: One of the scenario's.
            decider: A policy, its name or its path, or a dict of those with their shares. Animals
                keep their brains under other `Brains` with the same layout and layers.

        Example:
            >>> sim = ecogym.Simulation("glade")
            >>> sim.set_decider("rabbit", {"rabbit-priority": 0.5, "fsm": 0.5})
        """
        engine, kind = self.engine, self.engine.species_number(species)
        if OUTSIDE in engine.mixes[kind]:
            raise EcogymError(f"The animals of {species!r} are an environment's agents.")
        minds.hand_over(engine, kind, engine.enrol(decider))
        shares = {engine.roster.names[it]: share for it, share in engine.mixes[kind].items()}
        name = list(self.scenario.species)[kind]
        engine.note("set_decider", name, len(engine.living(kind)), deciders=shares)
        engine.announce_without_events()

    # Keeping

    def digest(self) -> str:
        """Hash the whole state.

        Returns:
            A SHA-256 in hexadecimal. Equal digests mean equal futures, under equal code.
        """
        rules = self.scenario.model_dump(exclude={"description": True, "terrain": {"heightmap"}})
        hasher = hashlib.sha256(json.dumps(rules, default=repr).encode())
        for column in (self.engine.worlds.columns() | self.engine.statistics.columns()).values():
            hasher.update(column.tobytes())
        return hasher.hexdigest()

    def save(self, path: PathLike) -> None:
        """Write everything, the deciders too, to one file from which the run goes on exactly.

        Args:
            path: The safetensors file to write or replace.
        """
        saves.write(path, self.engine)

    @classmethod
    def load(
        cls,
        path: PathLike,
        policies: Mapping[str, PolicyLike] | None = None,
        *,
        threads: int = 1,
        mechanisms: Iterable[Mechanism] | None = None,
        sensors: Iterable[Sensor] | None = None,
    ) -> Self:
        """Open a save. It holds Python code only by name, so that must be given again.

        Args:
            path: A file from `save`.
            policies: The deciders that were code, by name.
            threads: As for a new simulation.
            mechanisms: Those that it had. Any others are added, and take the living as arrivals.
            sensors: Those of your own that its saved policies use.

        Returns:
            The simulation, which goes on as the saved one would have.
        """
        return cls._around(saves.read(path, saves.Code(policies, mechanisms, sensors), threads))


def _rows_of(ids: int | Iterable[int], rows: Table, id_column: Table, what: str) -> Table:
    given = np.array(list(ids) if isinstance(ids, Iterable) else [ids])
    if given.size and given.dtype.kind not in "iu":
        raise EcogymError(f"Ids are whole numbers, not {given.dtype}.")
    if (missing := np.setdiff1d(given, id_column[rows])).size:
        raise EcogymError(f"No {what} has the id {missing[0]}. Nothing was removed.")
    chosen: Table = rows[np.isin(id_column[rows], given)]
    return chosen

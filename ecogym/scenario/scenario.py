"""A whole ecosystem's settings, from a preset or a TOML file."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
import tomli_w
from pydantic import BeforeValidator, Field, model_validator

from ecogym.errors import EcogymError, choose, unknown
from ecogym.runtime.files import PathLike, replacing, write_text
from ecogym.scenario.basics import DECISIONS_PER_SECOND, MAX_KINDS, PLOT_SIZE
from ecogym.scenario.bodies import EngineSetting, anchored
from ecogym.scenario.changes import ScheduledChange, require_changeable
from ecogym.scenario.genes import GeneSettings, Switch, off
from ecogym.scenario.heightmap import as_heightmap
from ecogym.scenario.mechanisms import Calling, Climate, Effort, Grazing, Stealth
from ecogym.scenario.plants import MAX_PLANTS, PlantKind
from ecogym.scenario.species import MAX_ANIMALS, Species
from ecogym.scenario.terrain import Terrain
from ecogym.scenario.woody import Woodland
from ecogym.settings import Duration, Settings, fold_keys, merge, read_extending

FORMAT_VERSION = 1
MOST_SEEDS = 20  # of one plant in one update
_PRESETS = Path(__file__).parent / "presets"


class Scenario(Settings):
    """Every setting of an ecosystem. It is immutable: `changed` and `scaled` give altered copies.

    Lengths are in metres. A time is in seconds, or is text such as `"90min"`. The manual's page on
    scenarios has the keys of the nested tables.

    Attributes:
        format (int): The version of the file format.
        description (str): Free text.
        duration (float): How long a run lasts by default.
        tick (float): The time between decisions.
        plant_interval (int): The ticks between plants' updates.
        census_interval (float): The time between counts of populations.
        terrain (Terrain): The land's size, hills, water and trees.
        woodland (Woodland | None): The light and soil that bushes and trees live on.
        effort (Effort | None): The costs and limits of running, and chases without dice.
        stealth (Stealth | None): How slowness, stillness and bushes hide an animal.
        climate (Climate | None): Nights, winters and droughts.
        grazing (Grazing | None): Patches and soil that grazing wears out.
        calls (Calling | None): Symbols that animals can say and hear.
        restocking (bool): Whether a newcomer takes the place of each animal that dies.
        sensor_noise (float): The deviation of the noise on measured observations.
        engine (str): The physics of species that have a `body`: "pybullet" or "mujoco".
        plants (dict[str, PlantKind]): Each kind of plant, by name.
        species (dict[str, Species]): Each kind of animal, by name.
        changes (tuple[ScheduledChange, ...]): The scheduled changes that are still to come.

    Example:
        >>> meadow = ecogym.Scenario.load("meadow")
        >>> dry = meadow.changed(terrain={"water_level": 0.2}, species={"wolf": {"count": 10}})
        >>> dry.scaled(area=4).species["wolf"].count
        40
        >>> dry.save("dry.toml")
        >>> ecogym.Scenario.load("dry.toml").kinds
        ['rabbit', 'wolf', 'mushroom', 'grass']
    """

    format: int = Field(
        default=FORMAT_VERSION,
        ge=1,
        le=FORMAT_VERSION,
        description="the version of this file format",
    )
    description: str = Field(default="", description="free text")
    duration: Duration = Field(default=7200.0, gt=0, description="s that a run lasts by default")
    tick: Duration = Field(default=0.5, ge=0.01, description="s between decisions")
    plant_interval: int = Field(
        default=10, ge=1, le=10**6, description="ticks between plants' updates"
    )
    census_interval: Duration = Field(
        default=60.0, gt=0, description="s between counts of populations"
    )
    terrain: Terrain = Terrain()
    woodland: Switch[Woodland] = None
    effort: Switch[Effort] = off("the costs and limits of running, and chases without dice")
    stealth: Switch[Stealth] = off("slow animals are quiet, and still or covered ones hard to see")
    climate: Switch[Climate] = off("nights, winters and droughts")
    grazing: Switch[Grazing] = off("patches and soil that grazing wears out")
    calls: Switch[Calling] = off("symbols that animals can say and hear")
    restocking: bool = off("a newcomer takes the place of each animal that dies", False)
    sensor_noise: Annotated[float, Field(ge=0, le=1)] = off(
        "deviation of the noise on observed directions, distances and conditions", 0.0
    )
    engine: EngineSetting = off("the physics of bodies: pybullet or mujoco", "pybullet")
    plants: Annotated[dict[str, PlantKind], BeforeValidator(fold_keys)] = Field(
        default={}, max_length=MAX_KINDS
    )
    species: Annotated[dict[str, Species], BeforeValidator(fold_keys)] = Field(
        default={}, max_length=MAX_KINDS
    )
    changes: tuple[ScheduledChange, ...] = Field(
        default=(), exclude_if=lambda it: not it, description="those that are still to come"
    )

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, table: Any) -> Any:
        version = table.get("format") if isinstance(table, dict) else None
        if isinstance(version, int | float) and version > FORMAT_VERSION:
            raise EcogymError(
                f"This is scenario format {version}, and this ecogym reads up to format "
                f"{FORMAT_VERSION}. Upgrade ecogym to open it."
            )
        return table

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if both := self.plants.keys() & self.species.keys():
            raise EcogymError(f"{both.pop()!r} names both a plant and an animal.")
        if "" in self.kinds:
            raise EcogymError("A plant or species has an empty name.")
        self._refuse_misspelt_kinds()
        for name, species in self.species.items():
            for food in species.eats:
                if food not in self.kinds:
                    raise EcogymError(f"species.{name}.eats: {unknown('food', food, self.kinds)}")
            if species.eats.get(name):
                raise EcogymError(f"species.{name}.eats: no species hunts its own kind.")
            for food in species.scavenges:
                if food not in self.species:
                    reason = unknown("species", food, self.species)
                    raise EcogymError(f"species.{name}.scavenges: {reason}")
                if not self.species[food].corpse:
                    raise EcogymError(f"species.{name}.scavenges: {food} has no corpse table.")
        for name, kind in self.plants.items():
            if kind.woody and not self.woodland:
                raise EcogymError(f"plants.{name} is woody, so the scenario needs a [woodland].")
            if kind.woody and self.plant_step > MOST_SEEDS * kind.woody.seed_interval:
                raise EcogymError(
                    f"plants.{name} would drop over {MOST_SEEDS} seeds in each update. Raise "
                    "woody.seed_interval, or lower tick or plant_interval."
                )
        if (founders := sum(it.count for it in self.species.values())) > MAX_ANIMALS:
            raise EcogymError(f"{founders:,} animals are more than the limit of {MAX_ANIMALS:,}.")
        if self.most_plants > MAX_PLANTS:
            raise EcogymError(
                f"The plants could number {self.most_plants:,}, above the limit of "
                f"{MAX_PLANTS:,}. Lower their count or plot_limit, or make the world smaller."
            )
        decisions = self.tick * DECISIONS_PER_SECOND
        if self.has_bodies and abs(decisions - max(round(decisions), 1)) > 0.01:
            raise EcogymError(
                "With bodies, tick must be a multiple of 1/30 s, such as 0.1 or 0.5, "
                f"not {self.tick:g}."
            )
        if self.changes:
            self.at(math.inf)  # which refuses a change that cannot be made
        return self

    def _refuse_misspelt_kinds(self) -> None:
        """A table meant to change an inherited kind would otherwise quietly add a new one."""
        eaten = {food for species in self.species.values() for food in species.eats}
        tables: dict[str, Mapping[str, Settings]] = {"species": self.species, "plants": self.plants}
        for (table, kinds), key in zip(tables.items(), ("eats", "nutrition"), strict=True):
            stated = {name: kind.model_fields_set for name, kind in kinds.items()}
            whole = [it for it in kinds if "count" in stated[it] and stated[it] & {key, "woody"}]
            for name in sorted(kinds.keys() - {*whole, *eaten}):
                if like := difflib.get_close_matches(name, whole, n=1):
                    raise EcogymError(
                        f"{table}.{name}: Did you mean {like[0]!r}? To add a new kind of this "
                        f"name, state its count and {key}."
                    )

    @property
    def kinds(self) -> list[str]:
        """The names of the animals, then of the plants."""
        return [*self.species, *self.plants]

    @property
    def has_society(self) -> bool:
        """Whether any animal has habits, or browses on a woody plant."""
        woody = [name for name, kind in self.plants.items() if kind.woody]
        return any(it.has_habits or any(map(it.eats.get, woody)) for it in self.species.values())

    @property
    def has_bodies(self) -> bool:
        """Whether physics moves any species."""
        return any(it.body for it in self.species.values())

    @property
    def plant_step(self) -> float:
        """The seconds between plants' updates."""
        return self.plant_interval * self.tick

    def genes(self) -> dict[tuple[str, ...], GeneSettings]:
        """List the genes of every animal and plant.

        Returns:
            Each gene's settings by its keys, such as `("species", "rabbit", "genes", "size")`. The
            second key is the kind. The last is the gene's column in `Simulation.animals` or
            `Simulation.plants`.
        """
        return dict(_genes_in(self, ()))

    def ticks_in(self, seconds: float) -> int:
        """Convert a time to ticks.

        Args:
            seconds: Simulated time.

        Returns:
            How many ticks it takes for so much time to pass.

        Example:
            >>> ecogym.Scenario.load("meadow").ticks_in(60)
            120
        """
        return math.ceil(round(seconds / self.tick, 6))

    @property
    def census_ticks(self) -> int:
        """The ticks between counts of populations."""
        return max(round(self.census_interval / self.tick), 1)

    @property
    def plots(self) -> int:
        """How many plots cover the land."""
        terrain = self.terrain
        across, up = (cells * terrain.cell_size for cells in (terrain.columns, terrain.rows))
        return math.ceil(across / PLOT_SIZE) * math.ceil(up / PLOT_SIZE)

    @property
    def most_plants(self) -> int:
        """An upper bound on the plants that there can ever be, but for woody seedlings."""
        return sum(kind.count for kind in self.plants.values()) + self.most_sprouts

    @property
    def most_sprouts(self) -> int:
        """An upper bound on the plants that come up by spreading, or on the shores."""
        kinds = [it for it in self.plants.values() if it.spread_rate + it.spring_rate]
        return self.plots * sum(kind.plot_limit for kind in kinds)

    @staticmethod
    def presets() -> list[str]:
        """List the scenarios that come with ecogym.

        Returns:
            The names that `load` takes, in alphabetical order.
        """
        return sorted(path.stem for path in _PRESETS.glob("*.toml"))

    @classmethod
    def load(cls, source: ScenarioLike) -> Scenario:
        """Open a preset or a file.

        Args:
            source: A preset's name or a TOML file. A `Scenario` is given back as it is.

        Returns:
            The checked scenario.

        Raises:
            EcogymError: There is no such preset or file, or one of its settings is wrong.
        """
        if isinstance(source, Scenario):
            return source
        return cls.parse(read_extending(_locate(source, Path()), _locate, _anchor), source)

    def changed(self, **changes: Any) -> Self:
        """Make a copy with some settings changed.

        Args:
            **changes: The new values. Nested tables need only name what differs.

        Returns:
            The checked copy.
        """
        terrain = changes.get("terrain")
        if isinstance(terrain, Mapping) and isinstance(terrain.get("heightmap"), np.ndarray):
            changes["terrain"] = {**terrain, "heightmap": as_heightmap(terrain["heightmap"])}
        return super().changed(**changes)

    def altered(self, tables: Mapping[str, Any]) -> Self:
        """As `changed`, but only for what a running world can take. See `Simulation.change`.

        Args:
            tables: Changes under `plants`, `species`, `woodland` and `terrain`.

        Returns:
            The checked copy.

        Example:
            >>> ecogym.Scenario.load("meadow").altered({"terrain": {"water_level": 0.2}})
        """
        old, changes = self.model_dump(exclude={"changes"}), merge({}, tables)
        for table, known in (("plants", self.plants), ("species", self.species)):
            if isinstance(kinds := changes.get(table), Mapping):
                for name in merge({}, kinds).keys() - known.keys():
                    raise unknown(f"name under {table}", name, known)
        if "changes" in changes:
            raise EcogymError("A schedule of changes is given when a world is made.")
        new = self.parse(merge(old, changes), "A change")
        require_changeable(old, new.model_dump())
        if new.has_society != self.has_society:
            raise EcogymError("Browsing cannot be switched on or off in a running world.")
        return new.model_copy(update={"changes": self.changes})

    def due(self, seconds: float) -> list[ScheduledChange]:
        """List the scheduled changes up to some time.

        Args:
            seconds: Simulated time since the start.

        Returns:
            The changes, in the order in which they are made.

        Example:
            >>> drought = {"at": "10min", "terrain": {"water_level": 0.2}}
            >>> scenario = ecogym.Scenario.load("meadow").changed(changes=[drought])
            >>> len(scenario.due(599)), len(scenario.due(600))
            (0, 1)
        """
        return sorted((it for it in self.changes if it.at <= seconds + 1e-6), key=lambda it: it.at)

    def at(self, seconds: float) -> Self:
        """Work out the settings that a world has at some time.

        Args:
            seconds: Simulated time since the start.

        Returns:
            A scenario with the changes that are due made, and the rest still scheduled.

        Example:
            >>> drought = {"at": "10min", "terrain": {"water_level": 0.2}}
            >>> scenario = ecogym.Scenario.load("meadow").changed(changes=[drought])
            >>> scenario.at(600).terrain.water_level
            0.2
        """
        due, scenario = self.due(seconds), self
        for change in due:
            try:
                scenario = scenario.altered(change.tables)
            except EcogymError as error:
                reason = str(error).removeprefix("A change: ")
                raise EcogymError(f"The change at {change.at:g} s: {reason}") from None
        rest = tuple(it for it in self.changes if it.at > seconds + 1e-6)
        return scenario.model_copy(update={"changes": rest})

    def save(self, path: PathLike) -> None:
        """Write every setting as TOML.

        Args:
            path: The file to write or replace. A heightmap goes beside it, in `NAME.heights.npy`.
        """
        table = self.model_dump(mode="json", exclude_none=True, exclude={"terrain": {"heightmap"}})
        if heightmap := self.terrain.heightmap:
            with replacing(heights_beside(path)) as temporary, temporary.open("wb") as file:
                np.save(file, heightmap.levels)
            table["terrain"]["heightmap"] = heights_beside(path).name
        write_text(path, tomli_w.dumps(table))

    def scaled(self, area: float) -> Self:
        """Make a larger or smaller world with the same densities.

        Args:
            area: The factor for the land's area, and so for every count.

        Returns:
            The scaled copy.
        """
        if not 0 < area < math.inf:
            raise EcogymError(f"area must be a positive number, not {area!r}.")
        side, lengths = math.sqrt(area), ("width", "depth", "lake_radius")
        return self.changed(
            terrain={name: getattr(self.terrain, name) * side for name in lengths},
            plants={
                name: {"count": round(kind.count * area)} for name, kind in self.plants.items()
            },
            species={
                name: {"count": round(kind.count * area)} for name, kind in self.species.items()
            },
        )


ScenarioLike: TypeAlias = Scenario | PathLike


def heights_beside(path: PathLike) -> Path:
    """Where `Scenario.save` puts the heightmap."""
    return Path(path).with_suffix(".heights.npy")


def _anchor(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    if isinstance(species := table.get("species"), dict):
        table = table | {"species": {name: anchored(it, folder) for name, it in species.items()}}
    terrain: Any = fold_keys(table.get("terrain"))
    if not (isinstance(terrain, dict) and isinstance(terrain.get("heightmap"), str)):
        return table
    return table | {"terrain": terrain | {"heightmap": folder / terrain["heightmap"].strip()}}


def _genes_in(
    settings: object, keys: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], GeneSettings]]:
    if isinstance(settings, GeneSettings):
        yield keys, settings
    elif isinstance(settings, Settings | dict):
        for key, value in dict(settings).items():
            yield from _genes_in(value, (*keys, key))


def _locate(source: PathLike, folder: Path) -> Path:
    if not isinstance(source, str | Path) and not hasattr(source, "__fspath__"):
        raise EcogymError(f"A scenario is a preset's name, a path or a Scenario, not {source!r}.")
    path = folder / source
    is_preset = isinstance(source, str) and source.strip().lower() in Scenario.presets()
    if not is_preset and (path.suffix or path.is_file() or len(Path(source).parts) > 1):
        return path
    return _PRESETS / f"{choose('scenario', str(source), Scenario.presets())}.toml"

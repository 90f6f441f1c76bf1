"""What the snapshots of a run say of each kind of animal and plant."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecogym.analysis.density import density
from ecogym.analysis.folders import open_run
from ecogym.analysis.species import Branch, find_species
from ecogym.errors import require_extra, whole_number
from ecogym.recording.reader import Recording
from ecogym.runtime.files import PathLike
from ecogym.runtime.progress import progress as reporting
from ecogym.scenario.scenario import Scenario
from ecogym.simulation.views import Columns
from ecogym.world.store import Store

Series: TypeAlias = NDArray[np.float64]

MOST_SAMPLED = 1500  # individuals of a kind in a snapshot, among which species are sought
# These say who or where an individual is, and their mean says nothing.
_NOT_MEASURES = (
    *("id", "born_at", "mother", "father", "parent", "pack"),
    *("x", "y", "heading", "home_x", "home_y"),
)


@dataclass(frozen=True)
class Measures:
    """A group of individuals through the snapshots. Where it has no members, a measure is NaN.

    Attributes:
        count: How many there are in each snapshot.
        mean: Of each gene and property, by snapshot.
        deviation: Likewise their standard deviation.
    """

    count: Series
    mean: dict[str, Series]
    deviation: dict[str, Series]


@dataclass(frozen=True)
class History:
    """One kind through a run's snapshots.

    Attributes:
        times: The simulated seconds of each snapshot.
        genes: The measures that are genes, with their bounds. The others are properties.
        whole: The measures over all individuals.
        deciders: How many animals follow each, by snapshot.
        density: Individuals per hectare, by snapshot, by row from the south and by column.
        tree: The species that were found in the kind's genes.
        species: The measures of each of those, by its name.
        lineages: By a founder's id, how many `Brains` descend from its own in each snapshot.
    """

    times: Series
    genes: dict[str, tuple[float, float]]
    whole: Measures
    deciders: dict[str, Series]
    density: NDArray[np.float32] = field(repr=False)
    tree: list[Branch]
    species: dict[str, Measures]
    lineages: dict[int, Series] = field(default_factory=dict, repr=False)


def analyse(
    run: Recording | PathLike, *, most_snapshots: int | None = None, progress: bool = False
) -> dict[str, History]:
    """Follow each kind of animal and plant through a recorded run. It needs the `analysis` extra.

    Args:
        run: A `Recording` or its folder.
        most_snapshots: Read only so many, evenly spaced. By default all.
        progress: Whether to show progress on stderr.

    Returns:
        For each kind its numbers, measures, densities and tree of species.

    Example:
        >>> from ecogym.analysis import analyse
        >>> from ecogym.recording import Recorder
        >>> with Recorder(ecogym.Simulation("glade"), "run", every=10) as sim:
        ...     sim.run(20)
        >>> rabbit = analyse("run")["rabbit"]
        >>> rabbit.times
        array([ 0., 10., 20.])
        >>> rabbit.whole.mean["size"]
    """
    require_extra("analysis", "sklearn")
    recording = open_run(run)
    scenario, chosen = recording.scenario, spaced(len(recording.times), most_snapshots)
    worlds = recording.snapshot(0).engine.worlds
    surveys = {kind: _Survey(scenario, kind, worlds) for kind in scenario.kinds}
    times = np.array(recording.times)[chosen]
    histories = {}
    with reporting(f"Analysing {recording.path}", len(chosen) + len(surveys), show=progress) as say:
        for done, index in enumerate(chosen, 1):
            simulation = recording.snapshot(index)
            animals, plants = simulation.animals(), simulation.plants()
            for kind, survey in surveys.items():
                table, key = (animals, "species") if kind in scenario.species else (plants, "kind")
                survey.add(_rows(table, table[key] == kind))
            say(done)
        for done, (kind, survey) in enumerate(surveys.items(), len(chosen) + 1):
            histories[kind] = survey.history(times)
            say(done)
    return histories


def spaced(count: int, most_snapshots: int | None) -> list[int]:
    """Indexes from the first of `count` to the last."""
    most = count if most_snapshots is None else whole_number("most_snapshots", most_snapshots, 2)
    return [round(it) for it in np.linspace(0, count - 1, min(count, most))]


@dataclass(frozen=True)
class _Summary:
    count: float
    moments: dict[str, tuple[float, float]]

    @classmethod
    def of(cls, measures: Columns, count: float) -> _Summary:
        known = {name: it[np.isfinite(it)].astype(float) for name, it in measures.items()}
        return cls(count, {name: (it.mean(), it.std()) for name, it in known.items() if len(it)})


class _Survey:
    """Keeps of each snapshot only what is needed, so that a large world fits in memory."""

    def __init__(self, scenario: Scenario, kind: str, worlds: Store) -> None:
        self.terrain = scenario.terrain
        self.genes = {keys[-1]: it.bounds for keys, it in worlds.genes().items() if keys[1] == kind}
        self.left_out = {*_NOT_MEASURES, *_switched_off(scenario, kind)}
        self.left_out |= {"lineage"} - set(worlds.declared_names)  # unless it is a mechanism's
        self.left_out |= {"call"} if scenario.calls else set()  # the number of a symbol
        self.summaries: list[_Summary] = []
        self.samples: list[Columns] = []
        self.deciders: list[Counter[str]] = []
        self.lineages: list[Counter[int]] = []
        self.densities: list[NDArray[np.float32]] = []

    def add(self, individuals: Columns) -> None:
        count = len(individuals["id"])
        measures = {
            name: column
            for name, column in individuals.items()
            if column.dtype.kind in "biuf" and name not in self.left_out
        }
        if count and "sex" in individuals and individuals["sex"][0]:
            measures["female"] = individuals["sex"] == "female"
        self.summaries.append(_Summary.of(measures, count))
        drawn = np.random.default_rng(0).choice(count, min(count, MOST_SAMPLED), replace=False)
        self.samples.append(_rows(measures, np.sort(drawn)))
        self.deciders.append(Counter(individuals.get("decider", np.array([])).tolist()))
        founders = individuals["lineage"].tolist() if "brain_mutation" in individuals else []
        self.lineages.append(
            Counter(it for it in founders if "lineage" in self.left_out and it >= 0)
        )
        self.densities.append(density(individuals["x"], individuals["y"], self.terrain))

    def history(self, times: Series) -> History:
        tables = [np.transpose([sample[gene] for gene in self.genes]) for sample in self.samples]
        tree = find_species(tables, list(self.genes.values()))
        return History(
            times=times,
            genes=self.genes,
            whole=_measures(self.summaries),
            deciders=_by_key(self.deciders),
            density=np.array(self.densities),
            tree=tree,
            species={branch.name: self._of_species(branch) for branch in tree},
            lineages=_by_key(self.lineages),
        )

    def _of_species(self, branch: Branch) -> Measures:
        summaries = [_Summary(0, {})] * len(self.samples)
        for snapshot, rows in branch.members.items():
            stands_for = max(self.summaries[snapshot].count / MOST_SAMPLED, 1)
            members = _rows(self.samples[snapshot], rows)
            summaries[snapshot] = _Summary.of(members, len(rows) * stands_for)
        return _measures(summaries)


def _by_key(snapshots: Sequence[Counter[Any]]) -> dict[Any, Series]:
    keys = dict.fromkeys(key for counts in snapshots for key in counts)
    return {key: np.array([it[key] for it in snapshots], float) for key in keys}


def _switched_off(scenario: Scenario, kind: str) -> list[str]:
    """The columns that a kind has only because another in its world needs them."""
    needs: dict[str, object]
    if kind in scenario.plants:
        plant = scenario.plants[kind]
        needs = {"starving": plant.woody, "fruit": plant.fruit, "bites": scenario.species}
    else:
        species = scenario.species[kind]
        needs = {"grown": species.childhood, "rested": species.sleep, "asleep": species.sleep}
        if scenario.has_bodies:  # `z` and `facing` only say where it is
            needs |= dict.fromkeys(("fallen", "falls", "work", "progress"), species.body)
            needs |= dict.fromkeys(("z", "facing"))
    return [column for column, feature in needs.items() if not feature]


def _rows(table: Mapping[str, NDArray[Any]], rows: NDArray[Any]) -> Columns:
    return {name: column[rows] for name, column in table.items()}


def _measures(summaries: Sequence[_Summary]) -> Measures:
    names = dict.fromkeys(name for summary in summaries for name in summary.moments)
    moments = {
        name: np.array([it.moments.get(name, (np.nan, np.nan)) for it in summaries]).T
        for name in names
    }
    return Measures(
        count=np.array([summary.count for summary in summaries], float),
        mean={name: both[0] for name, both in moments.items()},
        deviation={name: both[1] for name, both in moments.items()},
    )

"""Bodies as a mechanism.

The core moves each animal as its state would have it. `restrain` takes that step back, makes a
goal of it, and lets the gait and the physics decide where the animal really gets to. The tables
hold a body's whole state, and an engine is given that at the start of each tick.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ecogym.anatomy.genome import Genome
from ecogym.creatures.embodied import heredity
from ecogym.creatures.embodied.gaits import LOOK_AHEAD, Gait, gait_of, goals_for
from ecogym.creatures.embodied.plan import Figure, Posed
from ecogym.creatures.embodied.states import columns_of, gene_columns, has_fallen, state_type
from ecogym.creatures.embodied.walkers import Walkers
from ecogym.creatures.ground import Conditions
from ecogym.creatures.motion import ROOT_SPEEDS, Floats, frame_width, placed
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.creatures.physics import Crowd, Physics, installed_engine, open_crowd
from ecogym.deciders.heredity import draw_noise
from ecogym.errors import EcogymError, PolicyError
from ecogym.jit.decorators import kernel
from ecogym.scenario.genes import GeneSettings
from ecogym.world import editing
from ecogym.world.animals.needs import burn
from ecogym.world.chance import Purpose
from ecogym.world.codes import BLOW_UP, Claim, Gene
from ecogym.world.land.ground import length
from ecogym.world.mechanisms.plugin import Plugin
from ecogym.world.records import Table, fill
from ecogym.world.state import Tables, rules_of

if TYPE_CHECKING:
    from ecogym.world.store import Capacity, Store

STILL = 0.03  # m/s and rad/s, below which a resting body's physics is no longer worked out


class Troop:
    """What is worth keeping from tick to tick of one species in one world. It is not state."""

    def __init__(self) -> None:
        self.figures: dict[tuple[Any, ...], Figure] = {}
        self.crowd: Crowd | None = None
        self.trails: dict[int, Floats] = {}
        """By id, the frames of the last tick, from its start to its end."""


class BodiesPlugin(Plugin):
    def __init__(self, worlds: "Store") -> None:
        super().__init__()
        self.gaits: dict[int, Gait] = {}
        rules = heredity.BodyRules.table(len(worlds.scenario.species))
        for kind, (name, species) in enumerate(worlds.scenario.species.items()):
            if species.body:
                fill(rules[kind], species.physique, is_on=True)
                try:
                    self.gaits[kind] = gait_of(species.body, species.gait)
                except EcogymError as error:
                    raise type(error)(f"species.{name}.gait: {error}") from None
        self.is_embodied: Table = rules["is_on"].copy()
        """By species."""
        self._rules = worlds.add_rules("bodies", rules)
        self._table = worlds.add_table(
            "bodies", state_type(self.gaits), worlds.capacity.animals, "animals"
        )
        self.states = self._table.reshape(-1)
        """In the rows of `Store.animals`."""
        self._tables, self._animals = worlds.tables, worlds.animals
        earlier = getattr(worlds, "bodies", None)
        self._troops: dict[tuple[int, int], Troop] = earlier._troops if earlier else {}
        species_of = self._animals["species"]
        genes = gene_columns(self.states, species_of, self._rules, self.gaits)
        self.animal_columns = columns_of(self.states, species_of, self.is_embodied) | genes
        self.pedigree_columns = ["mass", *genes]

    def genes(self, worlds: "Store") -> dict[tuple[str, ...], GeneSettings]:
        """As `Scenario.genes`."""
        found: dict[tuple[str, ...], GeneSettings] = {}
        for kind, (name, species) in enumerate(worlds.scenario.species.items()):
            if species.physique:
                spread = species.physique.model_dump(include={*GeneSettings.model_fields})
                keys = (("species", name, "physique", it) for it in self.gaits[kind].plan.names)
                found |= dict.fromkeys(keys, GeneSettings(mean=1, **spread))
        return found

    # Bodies from genes

    def _by_species(self, rows: Table) -> Iterator[tuple[int, Table]]:
        kinds = self._animals["species"][rows]
        for kind in self.gaits:
            if len(own := rows[kinds == kind]):
                yield kind, own

    def _worlds_of(self, rows: Table) -> Table:
        numbers: Table = rows // self._table.shape[1]
        return numbers

    def _rules_for(self, rules: Table, rows: Table) -> Table:
        own: Table = rules[self._worlds_of(rows) % len(rules), self._animals["species"][rows]]
        return own

    def _scales(self, rows: Table) -> Floats:
        """The `size` gene scales a whole body. Genes are kept in single precision."""
        usual = self._rules_for(self._rules["dna_size"], rows).astype(np.float32)
        scales: Floats = (self._animals["genes"][rows, Gene.SIZE] / usual).astype(np.float64)
        return scales

    def _keys(self, rows: Table) -> list[tuple[Any, ...]]:
        strengths = self._rules_for(self._rules["strength"], rows)
        numbers = self._animals["id"][rows], self._scales(rows), strengths
        genes = map(bytes, self.states["genes"][rows])
        return list(zip(*(it.tolist() for it in numbers), genes, strict=True))

    def _troop(self, number: int, kind: int) -> Troop:
        return self._troops.get((number, kind)) or self._troops.setdefault((number, kind), Troop())

    def _figures(self, kind: int, rows: Table) -> list[Figure]:
        plan, figures = self.gaits[kind].plan, []
        for number, key in zip(self._worlds_of(rows).tolist(), self._keys(rows), strict=True):
            known, (_, scale, strength, genes) = self._troop(number, kind).figures, key
            if key not in known:
                genome = plan.express(np.frombuffer(genes, np.float32), scale)
                known[key] = Figure(genome, Conditions(strength=strength))
            figures.append(known[key])
        return figures

    def _walkers(self, kind: int, rows: Table, figures: list[Figure] | None = None) -> Walkers:
        body, land = self.gaits[kind].plan.body, (self._tables.sites, self._tables.cells)
        frames = self.states["frame"][rows, : frame_width(body)]
        speeds = self.states["speeds"][rows, : ROOT_SPEEDS + len(body.joints)]
        figures = figures or self._figures(kind, rows)
        return Walkers(land, self._worlds_of(rows), figures, frames, speeds)

    def _keep(self, rows: Table, walkers: Walkers) -> None:
        self.states["frame"][rows, : walkers.frames.shape[1]] = walkers.frames
        self.states["speeds"][rows, : walkers.speeds.shape[1]] = walkers.speeds

    def _put_on_land(self, worlds: "Store", numbers: Table) -> None:
        """Stand those that are new or have lain long enough. One that was moved or changed from
        outside keeps its pose and its speeds."""
        animals, states = self._animals, self.states
        for kind, rows in self._by_species(worlds.living_in(numbers)):
            x, y, scales = animals["x"][rows], animals["y"][rows], self._scales(rows)
            frames, longest = states["frame"][rows], self._rules["righting_time"]
            stands = states["lying_for"][rows] > self._rules_for(longest, rows)
            stands |= ~frames.any(axis=1)
            is_due = stands | (frames[:, 0] != x) | (frames[:, 1] != y)
            is_due |= states["scale"][rows] != scales
            if is_due.any():
                headings = np.arctan2(animals["heading_y"][rows], animals["heading_x"][rows])
                states["lying_for"][rows[stands]] = 0
                due = rows[is_due]
                walkers = self._walkers(kind, due)
                places = np.column_stack([x, y, headings])[is_due]
                walkers.place(np.arange(len(due)), places, stands[is_due])
                self._keep(due, walkers)
                self._weigh(due)
                states["scale"][due], states["is_still"][due] = scales[is_due], False

    def _weigh(self, rows: Table) -> None:
        for kind, own in self._by_species(rows):
            self.states["mass"][own] = [it.body.mass for it in self._figures(kind, own)]

    # The entries into the tick

    def on_arrival(
        self, worlds: "Store", numbers: Table, first_animals: Table, first_plants: Table
    ) -> None:
        installed_engine(worlds.scenario.engine)
        self.states[rows := worlds.newcomers(numbers, first_animals)] = 0
        sites, animals = self._tables.sites, self._tables.animals
        heredity.found(sites, animals, self._rules, rows, self._table["genes"])
        self._weigh(rows)

    def room_for_tick(self, worlds: "Store") -> "Capacity":
        """Also refuses a loaded world whose engine is missing, before the tick has begun."""
        for kind in self.gaits:
            self._crowd(worlds, self._troop(0, kind))
        return worlds.capacity

    def before_tick(self, worlds: "Store", numbers: Table) -> None:
        self._put_on_land(worlds, numbers)

    def after_settling(self, worlds: "Store", numbers: Table) -> None:
        genes, sires = self._table["genes"], self._table["sire"]
        if heredity.hand_on(self._tables, self._rules, numbers, genes, sires):
            rows = worlds.living_in(numbers)
            self._weigh(rows[self.states["mass"][rows] == 0])

    def after_sensing(self, worlds: "Store", numbers: Table) -> None:
        self._put_on_land(worlds, numbers)

    def _crowd(self, worlds: "Store", troop: Troop) -> Crowd:
        troop.crowd = troop.crowd or open_crowd(worlds.scenario.engine)
        return troop.crowd

    def restrain(self, worlds: "Store", numbers: Table) -> None:
        rows = worlds.living_in(numbers)
        rows = rows[~self._animals["anchored"][rows]]
        seconds = self._tables.sites["tick_length"][self._worlds_of(rows)]
        for tick in set(seconds.tolist()):
            for kind, own in self._by_species(rows[seconds == tick]):
                self._walk(worlds, kind, own, tick)

    def _walk(self, worlds: "Store", kind: int, rows: Table, seconds: float) -> None:
        animals, states = self._animals, self.states
        starts, followed = states["frame"][rows, :2], states["goal"][rows]
        goals = goals_for(
            np.column_stack([animals[it][rows] for it in ("step_x", "step_y")]) / seconds
        )
        is_driven, states["goal"][rows] = states["is_driven"][rows], goals
        followed[~is_driven] = goals[~is_driven]  # an agent chose by the goal that it had seen
        is_resting = ~(goals.any(axis=1) | is_driven)
        moves = ~(is_resting & states["is_still"][rows])
        work, is_lost = np.zeros(len(rows)), np.zeros(len(rows), np.bool_)
        figures, members, crowds = self._enrol(worlds, kind, rows)
        if len(slots := np.flatnonzero(moves)):
            figures = [figures[it] for it in slots]
            walkers = self._walkers(kind, rows[slots], figures)
            walkers.enter([members[it] for it in slots], crowds)
            self._drive(worlds, rows[slots], walkers, figures, is_resting[slots])
            work[slots], is_lost[slots] = walkers.work, walkers.is_lost
        frames = states["frame"][rows]
        is_slow = np.abs(states["speeds"][rows]).max(axis=1) < STILL
        states["is_still"][rows], states["is_driven"][rows] = is_resting & is_slow, False
        states["work"][rows] += work
        states["falls"][rows] += (has_fallen(frames)) & (states["lying_for"][rows] == 0)
        states["lying_for"][rows] = (states["lying_for"][rows] + seconds) * has_fallen(frames)
        away = np.hypot(*followed.T)
        speeds = (
            ((frames[:, :2] - starts) * followed).sum(axis=1) / np.maximum(away, 1e-9) / seconds
        )
        states["progress"][rows] = np.minimum(speeds, away / LOOK_AHEAD)
        costs = work * self._rules_for(self._rules["work_cost"], rows) / self.gaits[kind].plan.mass
        _take_real_steps(self._tables, rows, starts, frames, costs)
        if is_lost.any():
            editing.kill(self._tables, rows[is_lost], worlds.causes.index(BLOW_UP))

    def _enrol(
        self, worlds: "Store", kind: int, rows: Table
    ) -> tuple[list[Figure], list[Physics], list[Crowd]]:
        """Have each world's engine hold these animals, and forget those that have gone."""
        figures, numbers, members, crowds = self._figures(kind, rows), self._worlds_of(rows), [], []
        for number in dict.fromkeys(numbers.tolist()):
            own = figures[slice(*numbers.searchsorted((number, number + 1)))]
            troop, living = self._troop(number, kind), set(map(id, own))
            troop.figures = {key: it for key, it in troop.figures.items() if id(it) in living}
            troop.trails = {}
            crowds.append(self._crowd(worlds, troop))
            members += crowds[-1].hold([it.member for it in own])
        return figures, members, crowds

    def _drive(
        self, worlds: "Store", rows: Table, walkers: Walkers, figures: list[Figure], rests: Table
    ) -> None:
        """Run a tick's decisions. If a gait fails, its bodies stay where they have got to."""
        kind, numbers = int(self._animals["species"][rows[0]]), self._worlds_of(rows)
        gait, states, joints = self.gaits[kind], self.states.take(rows), len(figures[0].body.joints)
        count = max(round(self._tables.sites["tick_length"][numbers[0]] * DECISIONS_PER_SECOND), 1)
        noises: Any = [None] * count
        if gait.policy and gait.policy.stochastic:
            noises = np.hsplit(draw_noise(worlds, rows, count * joints, Purpose.DECIDING), count)
        driven, actions = states["is_driven"], states["actions"][:, :joints].copy()
        driver, trail = gait.driver(walkers, figures, states, rests), [walkers.frames.copy()]
        try:
            for noise in noises:
                if not driven.any():
                    speeds = driver(noise)
                else:
                    speeds = walkers.motor_speeds(actions, rests)
                    speeds = (
                        speeds if driven.all() else np.where(driven[:, None], speeds, driver(noise))
                    )
                walkers.drive(speeds)
                trail.append(walkers.frames.copy())
        except PolicyError as error:
            worlds.failures.append(error)
        self.states[rows] = states
        self._keep(rows, walkers)
        ids, trails = self._animals["id"][rows].tolist(), np.stack(trail, 1)
        for number, animal, own in zip(numbers.tolist(), ids, trails, strict=True):
            self._troop(number, kind).trails[animal] = own

    # For agents

    def command(self, rows: Table, actions: Table) -> None:
        """Move these animals' joints in the next tick, in place of their gait."""
        self.states["actions"][rows, : actions.shape[1]] = actions
        self.states["is_driven"][rows] = True

    def senses(self, rows: Table) -> Table:
        """What their gait would observe. Their bodies all have the same parts."""
        kinds = self._animals["species"][rows]
        parts = [
            self._walkers(kind, own).senses(self.states["goal"][own])
            for kind, own in self._by_species(rows)
        ]
        senses: Table = np.concatenate(parts)[kinds.argsort(kind="stable").argsort()]
        return senses

    # For looking

    def genome_of(self, row: int) -> Genome:
        return self._figures(int(self._animals["species"][row]), np.array([row]))[0].genome

    def posed(self, rows: Table, share: float = 1.0) -> list[Posed]:
        """The embodied among `rows`, as they were when this share of the last tick had passed."""
        found = []
        for kind, own in self._by_species(rows):
            for row, figure in zip(own.tolist(), self._figures(kind, own), strict=True):
                frame = self.states["frame"][row, : frame_width(figure.body)]
                troop = self._troop(row // self._table.shape[1], kind)
                trail = troop.trails.get(int(self._animals["id"][row]))
                if trail is not None and np.array_equal(trail[-1], frame):
                    frame = trail[round(share * (len(trail) - 1))]
                found.append(Posed(row, figure, placed(figure.bones, frame[None].copy())[0][0]))
        return found


@kernel
def _take_real_steps(
    tables: Tables, rows: Table, starts: Floats, frames: Floats, costs: Floats
) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], tables.animals.shape[1])
        animal, x, y = tables.animals[number, row], frames[slot, 0], frames[slot, 1]
        animal.x, animal.y, animal.step_x, animal.step_y = (
            x,
            y,
            x - starts[slot, 0],
            y - starts[slot, 1],
        )
        burn(animal, costs[slot])
        reach = rules_of(tables.species, number)[animal.species].reach
        if (
            animal.claim == Claim.ERRAND
            and length(animal.errand.x - x, animal.errand.y - y) > reach
        ):
            animal.claim = Claim.NOTHING  # the core checks the reach of every other claim

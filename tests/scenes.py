"""Tiny hand-built worlds: flat, dry and empty until a test says otherwise."""

import math

import numpy as np

import ecogym
from ecogym.deciders.decisions import observe
from ecogym.settings import merge
from ecogym.world.building import Group, Start
from ecogym.world.codes import GENE_NAMES, Ground, Intent
from ecogym.world.mechanisms.society.state import Trait
from ecogym.world.mechanisms.woodland.state import WoodyGene
from ecogym.world.tick import refresh

_ALIKE = {gene: {"deviation": 0} for gene in GENE_NAMES}
SMALL_MEADOW = ecogym.Scenario.load("meadow").scaled(area=0.06)


def small(preset):
    scenario = ecogym.Scenario.load(preset)
    return scenario.scaled(area=min(160**2 / scenario.terrain.width / scenario.terrain.depth, 0.2))


def always(intent):
    def policy(observations):
        return np.full(len(observations), Intent[intent.upper()])

    policy.__name__ = f"always {intent}"
    return policy


def steering(throttle, turn, observation="classic"):
    env = ecogym.make("RabbitSteering-v0", observation=observation)
    return ecogym.as_policy(lambda batch: np.tile([throttle, turn], (len(batch), 1)), env)


def ordered(action):
    """Gives every animal the action of this name. A list holds the name, so that it can change."""
    layout = ecogym.Layout.of("priority", "savanna")
    plan = action if isinstance(action, list) else [action]

    def policy(observations):
        return np.full(len(observations), layout.actions.index(plan[0]))

    policy.__name__ = f"ordered {plan[0]}"
    return ecogym.as_policy(policy, layout)


def fixed_genes(**genes):
    return {"genes": {it: {"mean": n, "low": n, "high": n} for it, n in genes.items()}}


class Scene:
    """80 m square, with the kinds of `wildwood`. The genes of a species are all at their means."""

    def __init__(self, seed=0, deciders=None, mechanisms=None, **changes):
        wildwood = ecogym.Scenario.load("wildwood")
        flat = {"height_multiplier": 0, "water_level": 0, "tree_density": 0}
        scenario = wildwood.changed(
            terrain={"width": 80, "depth": 80, **flat},
            plants={it: {"count": 0, "spread_rate": 0, "spring_rate": 0} for it in wildwood.plants},
            species={it: {"count": 0, "genes": _ALIKE} for it in wildwood.species},
        ).changed(**changes)
        self.sim = ecogym.Simulation(scenario, seed, deciders, mechanisms=mechanisms)
        self.worlds = self.sim.engine.worlds

    def shape(self, xs, ys, *, ground=None, height=None):
        """Set the cells of a rectangle, in metres. Do this before anything is placed."""
        cells = self.worlds.land(0)[ys[0] // 2 : ys[1] // 2, xs[0] // 2 : xs[1] // 2]
        if ground is not None:
            cells["ground"] = Ground[ground.upper()]
        if height is not None:
            cells["height"] = height
        self.worlds.tables.sites["landscape"]["smallest_region"] = 0
        self.worlds.build(self.worlds.everyone, Group.table(1, 0), Start.EMPTY)

    def put(self, species, x, y, facing=0, decider=None, **fields):
        """A young animal, half fed and watered, facing degrees from the east. Gives its id."""
        (animal,) = self.sim.spawn(species, at=(x, y), decider=decider)
        row = self[animal]
        angle = math.radians(facing)
        usual = {"energy": row.genes[0] / 2, "hydration": row.genes[1] / 2, "age": 1, "urge": 0}
        self.set(animal, heading_x=math.cos(angle), heading_y=math.sin(angle), **usual | fields)
        return animal

    def put_ready(self, species, x, y, **fields):
        fields = {"energy": 100, "hydration": 100, "urge": 1e6, "ready": True} | fields
        return self.put(species, x, y, **fields)

    def plant(self, kind, x, y, age=1e6):
        (plant,) = self.sim.sow(kind, at=(x, y))
        plants = self.worlds.tables.plants[0]
        plants["appears_at"][np.flatnonzero(plants["id"] == plant)[0]] = self.sim.time - age
        return plant

    def set(self, animal, **fields):
        """Fields of the animal or of its habits, and the genes of its habits."""
        for name, value in fields.items():
            if name in self.worlds.animals.dtype.names:
                self[animal][name] = value
            elif name.upper() in Trait.__members__ and name != "pack_size":
                self.habits(animal)["genes"][Trait[name.upper()]] = value
            else:
                self.habits(animal)[name] = value
        refresh(self.worlds, self.worlds.everyone)

    def row(self, animal):
        (row,) = np.flatnonzero(self.worlds.animals["id"][: self.sim.engine.rows_used] == animal)
        return row

    def __getitem__(self, animal):
        """The animal's row of the table, live."""
        return self.worlds.animals[self.row(animal)]

    def habits(self, animal):
        return self.worlds.society.habits[self.row(animal)]

    def seen(self, animal):
        """What `Simulation.animals` says of it."""
        return _entry(self.sim.animals(), animal)

    def perceives(self, animal, what):
        return self[animal][what]["row"] >= 0

    def observed(self, observation):
        """The observations and masks of all the living, in the order of their rows."""
        layout = ecogym.Layout.of("priority", observation)
        return observe(self.worlds, self.worlds.living_rows(0), layout)

    def values(self, animal, sensor):
        return self.observed(sensor)[0][self.row(animal)].tolist()

    def allowed(self, animal):
        actions = np.array(ecogym.Layout.of("priority", "savanna").actions)
        return set(actions[self.observed("savanna")[1][self.row(animal)]])

    def run(self, seconds):
        """Gives the events, each as a dict."""
        found = []
        self.sim.run(seconds, observer=lambda sim: found.extend(events_of(sim)))
        return found


class Grove(Scene):
    """A scene on even soil, whose bushes and trees update every tick and seldom seed or die."""

    def __init__(self, seed=0, deciders=None, soil=1, woody=None, **changes):
        lasting = {"life_span": 1e9, "grace": 1e9, "seed_interval": 1e9, "childhood": 100}
        plants = {"woody": lasting | (woody or {})}
        usual = {
            "plant_interval": 1,
            "woodland": {"soil_map": {"low": soil, "high": soil}},
            "plants": {
                "bush": plants | {"fruit": {"growth_time": 10}},
                "tree": plants | {"roots": {"sharing": 0}, "seeds": True},
            },
        }
        super().__init__(seed, deciders, **merge(usual, changes))

    def grow(self, kind, x, y, age=1e6, **genes):
        plant = self.plant(kind, x, y, age)
        genes = {"height": 1, "thickness": 0.07, "leafiness": 0.55, "sharing": 0} | genes
        for name, value in genes.items():
            self.stem(plant)["seed"]["genes"][WoodyGene[name.upper()]] = value
        return plant

    def stem(self, plant):
        count = self.worlds.tables.sites["plant_count"][0]
        (row,) = np.flatnonzero(self.worlds.tables.plants["id"][0, :count] == plant)
        return self.worlds.woodland.stems[row]

    def measured(self, plant):
        """What `Simulation.plants` says of it."""
        return _entry(self.sim.plants(), plant)


def _entry(columns, wanted):
    (row,) = np.flatnonzero(columns["id"] == wanted)
    return {name: column[row] for name, column in columns.items()}


def events_of(sim):
    columns = sim.events()
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True), time=sim.time) for row in rows]


def only(events, kind):
    return [event for event in events if event["event"] == kind]

"""Tiny hand-built worlds: flat, dry and empty until a test says otherwise."""

import math

import numpy as np

import ecogym
from ecogym.world.codes import GENE_NAMES, Ground, Intent
from ecogym.world.genesis import Group

_ALIKE = {gene: {"deviation": 0} for gene in GENE_NAMES}
SMALL_MEADOW = ecogym.Scenario.load("meadow").scaled(area=0.06)


def always(intent):
    def policy(observations):
        return np.full(len(observations), Intent[intent.upper()])

    policy.__name__ = f"always {intent}"
    return policy


def steering(throttle, turn, observation="classic"):
    env = ecogym.make("RabbitSteering-v0", observation=observation)
    return ecogym.as_policy(lambda batch: np.tile([throttle, turn], (len(batch), 1)), env)


class Scene:
    """80 m square, with the kinds of `wildwood`. The genes of a species are all at their means."""

    def __init__(self, seed=0, deciders=None, **changes):
        wildwood = ecogym.Scenario.load("wildwood")
        flat = {"height_multiplier": 0, "water_level": 0, "tree_density": 0}
        scenario = wildwood.changed(
            terrain={"width": 80, "depth": 80, **flat},
            plants={it: {"count": 0, "spread_rate": 0, "spring_rate": 0} for it in wildwood.plants},
            species={it: {"count": 0, "genes": _ALIKE} for it in wildwood.species},
        ).changed(**changes)
        self.sim = ecogym.Simulation(scenario, seed, deciders)
        self.worlds = self.sim._worlds

    def shape(self, xs, ys, *, ground=None, height=None):
        """Set the cells of a rectangle, in metres. Do this before anything is placed."""
        cells = self.worlds.land(0)[ys[0] // 2 : ys[1] // 2, xs[0] // 2 : xs[1] // 2]
        if ground is not None:
            cells["ground"] = Ground[ground.upper()]
        if height is not None:
            cells["height"] = height
        self.worlds.tables.sites["landscape"]["smallest_region"] = 0
        self.worlds.build(self.worlds.everyone, Group.table(1, 0), new_land=False)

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
        self.worlds.reserve(self.worlds.capacity._replace(plants=self.worlds.capacity.plants + 1))
        group = Group.table(1, 1)
        group["kind"], group["count"] = list(self.sim.scenario.plants).index(kind), 1
        group["is_plant"], group["x"], group["y"] = True, x, y
        self.worlds.add(self.worlds.everyone, group)
        newest = self.worlds.tables.sites["plant_count"][0] - 1
        self.worlds.tables.plants["appears_at"][0, newest] = self.sim.time - age
        self.worlds.refresh(self.worlds.everyone)

    def set(self, animal, **fields):
        for name, value in fields.items():
            self[animal][name] = value
        self.worlds.refresh(self.worlds.everyone)

    def __getitem__(self, animal):
        """The animal's row of the table, live."""
        used = self.worlds.animals[: self.sim._rows_used()]
        (row,) = np.flatnonzero(used["id"] == animal)
        return used[row]

    def perceives(self, animal, what):
        return self[animal][what]["row"] >= 0

    def run(self, seconds):
        """Gives the events, each as a dict."""
        found = []
        self.sim.run(seconds, observer=lambda sim: found.extend(events_of(sim)))
        return found


def events_of(sim):
    columns = sim.events()
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True), time=sim.time) for row in rows]


def only(events, kind):
    return [event for event in events if event["event"] == kind]

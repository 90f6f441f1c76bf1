"""The sensors as the manual describes them, for one animal at a time and in plain Python.

Only the sight line is the product's own. `world/test_senses.py` tests that.
"""

import math
from typing import NamedTuple

from ecogym.world.codes import Gene, Ground, State
from ecogym.world.land.ground import can_see

NOTHING = [0, 0, 0, 1, 0, 0, 0]


class Thing(NamedTuple):
    name: str  # of its species or kind of plant, or "water"
    x: float
    y: float
    height: float
    condition: float
    animal: object = None


def things_in(sim):
    worlds, scenario, found = sim.engine.worlds, sim.scenario, []
    for it in worlds.living_animals(0):
        name = list(scenario.species)[it.species]
        share = it.energy / it.genes[Gene.MAX_ENERGY]
        if it.state != State.HIDING:
            found.append(Thing(name, it.x, it.y, scenario.species[name].eye_height, share, it))
    for it in worlds.standing_plants(0):
        name, kind = list(scenario.plants.items())[it.kind]
        ripeness = min((sim.time - it.appears_at) / kind.ripening_time, 1)
        found.append(Thing(name, float(it.x), float(it.y), kind.height, ripeness))
    blocks = worlds.tables.shore_blocks[0]
    for slot in range(worlds.tables.sites[0].shore_grid.count):
        x, y = (float(blocks[axis][slot // 8, slot % 8]) for axis in "xy")
        found.append(Thing("water", x, y, 0, 1))
    return found


def squashed(metres):
    return metres / (metres + 10)


class Observer:
    def __init__(self, sim, animal, things):
        self.sim, self.animal, self.scenario = sim, animal, sim.scenario
        self.worlds, self.site = sim.engine.worlds, sim.engine.worlds.tables.sites[0]
        self.name, self.species = list(self.scenario.species.items())[animal.species]
        self.sight, self.hearing = animal.genes[[Gene.VIEW_RADIUS, Gene.HEARING_RADIUS]].tolist()
        if climate := self.scenario.climate:
            day = (sim.time + climate.start) / climate.day_length
            daylight = min(max(0.5 + math.cos(2 * math.pi * day), 0), 1)
            self.sight *= climate.night_sight + (1 - climate.night_sight) * daylight
        self.angle = math.radians(min(animal.genes[Gene.VIEW_ANGLE], 360))
        self.heading = math.atan2(animal.heading_y, animal.heading_x)
        others = (it for it in things if it.animal is None or it.animal.id != animal.id)
        near = (it for it in others if self.polar(it.x, it.y)[0] <= max(self.sight, self.hearing))
        self.things = sorted(near, key=lambda it: self.polar(it.x, it.y)[0])

    def polar(self, x, y):
        """The distance, and the angle to the left of its heading."""
        east, north = x - self.animal.x, y - self.animal.y
        turn = math.remainder(math.atan2(north, east) - self.heading, math.tau)
        return math.hypot(east, north), turn

    def place(self, distance, turn):
        angle = self.heading + turn
        return self.animal.x + distance * math.cos(angle), self.animal.y + distance * math.sin(
            angle
        )

    def cell(self, x, y):
        """Beyond the edge, the one at the edge."""
        land, size = self.worlds.land(0), self.scenario.terrain.cell_size
        row, column = (
            min(max(int(it / size), 0), n - 1) for it, n in zip((y, x), land.shape, strict=True)
        )
        return land[row, column]

    def has_line_to(self, x, y, height):
        eye = (self.animal.x, self.animal.y, self.species.eye_height)
        return can_see(self.site, self.worlds.tables.cells[0], eye, (max(x, 0), max(y, 0), height))

    def sees(self, thing):
        distance, turn = self.polar(thing.x, thing.y)
        sight = self.sight * (1 - (thing.animal.concealed if thing.animal else 0))
        in_view = distance <= sight and abs(turn) <= self.angle / 2
        return in_view and self.has_line_to(thing.x, thing.y, thing.height)

    def perceives(self, thing):
        hearing = self.hearing * (1 - (thing.animal.muffled if thing.animal else 0))
        is_heard = thing.name not in self.scenario.plants
        return (is_heard and self.polar(thing.x, thing.y)[0] <= hearing) or self.sees(thing)

    def kind(self, thing):
        if thing.name in self.scenario.plants:
            return "food" if self.species.eats.get(thing.name) else "plant"
        if self.scenario.species[thing.name].eats.get(self.name):
            return "threat"
        if self.species.eats.get(thing.name):
            return "prey"
        return "kin" if thing.name == self.name else "other"

    def ground(self, x, y):
        """Its kind, or None for land; and whether a sight line reaches its top."""
        terrain, cell = self.scenario.terrain, self.cell(x, y)
        rows, columns = self.worlds.land(0).shape
        is_inside = 0 <= x < columns * terrain.cell_size and 0 <= y < rows * terrain.cell_size
        if is_inside and cell.ground == Ground.LAND:
            return None, False
        depth = max(terrain.water_level * terrain.height_multiplier - cell.height, 0)
        top = {Ground.TREE: terrain.tree_height, Ground.WATER: depth}.get(cell.ground, 0)
        is_water = is_inside and cell.ground == Ground.WATER
        return "water" if is_water else "obstacle", self.has_line_to(x, y, top)

    def described(self, thing):
        distance, turn = self.polar(thing.x, thing.y)
        step = (thing.animal.step_x, thing.animal.step_y) if thing.animal else (0, 0)
        moved, way = self.polar(self.animal.x + step[0], self.animal.y + step[1])
        pace = moved / self.scenario.tick / (2 * self.animal.max_speed)
        motion = [min(max(pace * it(way), -1), 1) for it in (math.cos, math.sin)]
        return [1, math.cos(turn), math.sin(turn), squashed(distance), *motion, thing.condition]

    def listed(self, things, count):
        found = [self.described(it) for it in things[:count]]
        return [value for it in found + [NOTHING] * (count - len(found)) for value in it]

    def nearest(self, sensor):
        found = [it for it in self.things if it.name == sensor.kind and self.perceives(it)]
        return self.listed(found, sensor.count)

    def targets(self, sensor):
        """Of an animal that has not set out for a plant or a shore."""
        region = self.cell(self.animal.x, self.animal.y).region
        perceived = [it for it in self.things if self.perceives(it)]
        reachable = [it for it in perceived if self.cell(it.x, it.y).region == region]
        foods = [it for it in reachable if self.species.eats.get(it.name)]
        threats = [it for it in perceived if it.animal and self.kind(it) == "threat"]
        shore = self.listed([it for it in reachable if it.name == "water"], 1)[1:4]
        mate, way = self.animal.mate, NOTHING[1:4]
        if mate.row >= 0:
            way = self.described(Thing("", float(mate.x), float(mate.y), 0, 0))[1:4]
        return self.listed(foods, sensor.count) + self.listed(threats, 1) + shore + way

    def rays(self, sensor):
        values, share, size = [], self.angle / sensor.count, self.scenario.terrain.cell_size
        seen = [it for it in self.things if it.name != "water" and self.sees(it)]
        for ray in range(sensor.count):
            middle, hits = self.angle / 2 - (ray + 0.5) * share, []
            for step in range(1, int(self.sight / size) + 1):
                kind, is_seen = self.ground(*self.place(step * size, middle))
                if kind in sensor.kinds:
                    hits += [(step * size, kind)] * is_seen
                    break
            for thing in seen:
                distance, turn = self.polar(thing.x, thing.y)
                if abs(turn - middle) <= share / 2 and self.kind(thing) in sensor.kinds:
                    hits.append((distance, self.kind(thing)))
            distance, kind = min(hits, default=(1e30, None))
            values += [squashed(distance), *(it == kind for it in sensor.kinds)]
        return values

    def grid(self, sensor):
        marked, middle = set(), (sensor.size - 1) / 2
        pixels = [(row, column) for row in range(sensor.size) for column in range(sensor.size)]
        for row, column in pixels:
            ahead, left = (middle - row) * sensor.pixel, (middle - column) * sensor.pixel
            distance, turn = math.hypot(ahead, left), math.atan2(left, ahead)
            kind, has_line = self.ground(*self.place(distance, turn))
            is_seen = has_line and distance <= self.sight and abs(turn) <= self.angle / 2
            if is_seen or (kind == "water" and distance <= self.hearing):
                marked.add((kind, row, column))
        for thing in self.things:
            if thing.name != "water" and self.perceives(thing):
                distance, turn = self.polar(thing.x, thing.y)
                ahead, left = (distance * it(turn) / sensor.pixel for it in (math.cos, math.sin))
                marked.add((self.kind(thing), round(middle - ahead), round(middle - left)))
        return [(kind, *it) in marked for kind in sensor.kinds for it in pixels]

    def body(self, _):
        animal, stealth = self.animal, self.scenario.stealth
        metres, seen = math.hypot(animal.step_x, animal.step_y), 1
        pace = min(metres / self.scenario.tick / animal.max_speed, 1)
        if stealth:
            seen = stealth.stillness + (1 - stealth.stillness) * min(pace / self.species.pace, 1)
            bushes = [
                it
                for it in self.things
                if it.name in self.scenario.plants and it.height > self.species.eye_height
            ]
            if bushes and self.polar(bushes[0].x, bushes[0].y)[0] <= stealth.cover_range:
                seen *= stealth.cover
        table = self.sim.animals()
        stamina = table["stamina"][table["id"] == animal.id][0] if self.scenario.effort else 1
        stepped = [it / (metres + 10) for it in (animal.step_x, animal.step_y)]
        return [stamina, pace, seen, animal.heading_x, animal.heading_y, *stepped]

    def calls(self, sensor):
        """Of calls that last for one tick and are never misheard."""
        table, values = self.sim.animals(), []
        callers = sorted(
            (*self.polar(x, y), name, said)
            for x, y, name, said, who in zip(
                *(table[it] for it in ("x", "y", "species", "call", "id")), strict=True
            )
            if said and who != self.animal.id
        )
        for is_kin in (True, False):
            heard = [0, 0, 0, 1] + [0] * sensor.symbols
            for distance, turn, name, said in callers:
                if (name == self.name) == is_kin and distance <= self.scenario.calls.range:
                    heard = [1, math.cos(turn), math.sin(turn), squashed(distance)]
                    heard += [said == it + 1 for it in range(sensor.symbols)]
                    break
            values += heard
        return values

"""A creature's network of neurons, grown to fit its body and run in compiled code."""

import math
from collections import defaultdict
from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from ecogym.anatomy.body import Body
from ecogym.anatomy.genome import Genome, Neuron, Sense
from ecogym.creatures.motion import FIRST_ANGLE
from ecogym.creatures.motors import DECISIONS_PER_SECOND, servo_speed
from ecogym.errors import EcogymError
from ecogym.jit.decorators import compiled, kernel

MAX_GROWN_CONNECTIONS = 200_000
TARGET_SENSES = get_args(Sense)[1:]
GOMPERTZ_STEEPNESS = 6.0
GAUSSIAN_WIDTH = 0.42  # the bell is at half height at 0.5, like the other curves


class Kind(IntEnum):
    INPUT = 0
    SIGMOID = 1
    THRESHOLD = 2
    GAUSSIAN = 3
    WAVE = 4
    TARGET = 5  # an input that `targets.look` sets


NEURON = np.dtype(
    [
        ("kind", np.int64),
        ("end", np.int64),  # its synapses follow the previous neuron's and stop here
        ("column", np.int64),  # of a frame, for an input; one of `TARGET_SENSES`
        ("scale", np.float64),  # for an input; a wave's frequency in Hz
        ("shift", np.float64),  # for an input; a wave's delay in cycles
        ("value", np.float64),
    ]
)
SYNAPSE = np.dtype([("source", np.int64), ("weight", np.float64)])
MOTOR = np.dtype(
    [
        ("lower", np.int64),  # the output that pulls towards `low`, or -1
        ("raiser", np.int64),
        ("low", np.float64),
        ("high", np.float64),
        ("speed", np.float64),
    ]
)

_Cell: TypeAlias = tuple[int, int]  # a neuron's id and the segment that this copy of it is in


class Brain(NamedTuple):
    """Neurons come after their sources, except round a cycle, which reads the last decision."""

    neurons: NDArray[Any]
    synapses: NDArray[Any]
    motors: NDArray[Any]


@kernel
def think(
    neurons: NDArray[Any],
    synapses: NDArray[Any],
    motors: NDArray[Any],
    frames: NDArray[np.float64],
    tick: int,
    speeds: NDArray[np.float64],
) -> None:
    """`fire`, on frame number `tick`."""
    fire(neurons, synapses, motors, frames[tick], tick, speeds)


@compiled
def fire(
    neurons: NDArray[Any],
    synapses: NDArray[Any],
    motors: NDArray[Any],
    frame: NDArray[np.float64],
    tick: int,
    speeds: NDArray[np.float64],
) -> None:
    """Run every neuron once, at so many decisions from the start, and set the motors' `speeds`."""
    start = 0
    for index in range(len(neurons)):
        neuron = neurons[index]
        total = 0.0
        for k in range(start, neuron["end"]):
            total += synapses[k]["weight"] * neurons[synapses[k]["source"]]["value"]
        start = neuron["end"]
        if neuron["kind"] == Kind.INPUT:
            sensed = frame[neuron["column"]] * neuron["scale"] + neuron["shift"]
            neuron["value"] = min(max(sensed, 0.0), 1.0)
        elif neuron["kind"] == Kind.WAVE:
            cycles = neuron["scale"] * tick / DECISIONS_PER_SECOND - neuron["shift"]
            neuron["value"] = 0.5 + 0.5 * math.sin(2 * math.pi * cycles)
        elif neuron["kind"] != Kind.TARGET:
            neuron["value"] = activation(neuron["kind"], total)
    for index in range(len(motors)):
        motor, angle = motors[index], frame[FIRST_ANGLE + index]
        down = neurons[motor["lower"]]["value"] if motor["lower"] >= 0 else 0.0
        up = neurons[motor["raiser"]]["value"] if motor["raiser"] >= 0 else 0.0
        target = motor["high"] if up > down else motor["low"] if down > up else angle
        speeds[index] = servo_speed(target, angle, motor["speed"])


@compiled
def activation(kind: int, total: float) -> float:
    if kind == Kind.THRESHOLD:
        return 1.0 if total >= 0.5 else 0.0
    if kind == Kind.GAUSSIAN:
        return math.exp(-0.5 * (total / GAUSSIAN_WIDTH) ** 2)
    return math.exp(-math.log(2) * math.exp(min(GOMPERTZ_STEEPNESS * (0.5 - total), 50.0)))


def grow_brain(genome: Genome, body: Body) -> Brain:
    """A fresh brain, with a copy of each neuron in every copy of its part."""
    homes = genome.homes()
    places = {
        id: [index for index, segment in enumerate(body.segments) if segment.part.id == home]
        for id, home in homes.items()
    }
    sources = _sources(genome, body, places)
    rows = _sources_first([(id, place) for id in places for place in places[id]], sources)
    on_joint: dict[tuple[str, int], list[int]] = defaultdict(list)
    for neuron in genome.neurons:
        if neuron.sense == "body":
            on_joint[neuron.c, neuron.j].append(neuron.id)
    genes = {neuron.id: neuron for neuron in genome.neurons}
    neurons, motors = [], []
    synapses: list[tuple[int, float]] = []
    for id, place in rows:
        synapses += [(rows[source], weight) for source, weight in sources[id, place]]
        kind, *tuning = _tuning(genes[id], place, body, on_joint["input", genes[id].j])
        neurons.append((kind, len(synapses), *tuning, 0.0))
    for place, joint in enumerate(body.joints, 1):
        outputs = [*(rows[id, place] for id in on_joint["output", joint.id]), -1, -1][:2]
        motors.append((*outputs[:: -1 if joint.fa else 1], joint.fmin, joint.fmax, joint.speed))
    return Brain(np.array(neurons, NEURON), np.array(synapses, SYNAPSE), np.array(motors, MOTOR))


def _tuning(
    neuron: Neuron, place: int, body: Body, inputs_of_joint: list[int]
) -> tuple[Kind, int, float, float]:
    """A neuron's kind, column, scale and shift."""
    if neuron.c != "input":
        delay = neuron.phase + neuron.lag * sum(body.segments[place].copies.values())
        return Kind[neuron.type.upper()], 0, neuron.hz, delay
    if neuron.sense != "body":
        images = sum(n for (_, how), n in body.segments[place].copies.items() if how == "mirror")
        sign = (-1.0) ** images if neuron.sense == "left" else 1.0
        return Kind.TARGET, TARGET_SENSES.index(neuron.sense), sign, 0.0
    # Of two inputs on one joint the first feels the ground, as in the paper.
    if neuron.j < 0 or neuron.id != inputs_of_joint[-1]:
        return Kind.INPUT, FIRST_ANGLE + len(body.joints) + place, 1.0, 0.0
    joint = body.joints[place - 1]
    scale = 1 / max(joint.fmax - joint.fmin, 1e-6)
    return Kind.INPUT, FIRST_ANGLE + place - 1, scale, -joint.fmin * scale


def _sources(
    genome: Genome, body: Body, places: dict[int, list[int]]
) -> dict[_Cell, list[tuple[_Cell, float]]]:
    """Each copy of a neuron hears its own side and segment, or else the mean of all copies."""
    copies = [segment.copies for segment in body.segments]
    akin = [[all(b.get(key, n) == n for key, n in a.items()) for b in copies] for a in copies]
    sources: dict[_Cell, list[tuple[_Cell, float]]] = defaultdict(list)
    count = 0
    for source, target, weight in genome.connections:
        for place in places[target]:
            near = [other for other in places[source] if akin[place][other]] or places[source]
            sources[target, place] += [((source, other), weight / len(near)) for other in near]
            count += len(near)
        if count > MAX_GROWN_CONNECTIONS:
            raise EcogymError(f"The brain grows more than {MAX_GROWN_CONNECTIONS:,} connections.")
    return sources


def _sources_first(
    cells: list[_Cell], sources: dict[_Cell, list[tuple[_Cell, float]]]
) -> dict[_Cell, int]:
    """The row of each cell, by a depth-first walk against the connections."""
    rows: dict[_Cell, int] = {}
    entered = set()
    stack = [(cell, False) for cell in reversed(cells)]
    while stack:
        cell, leaving = stack.pop()
        if leaving:
            rows[cell] = len(rows)
        elif cell not in entered:
            entered.add(cell)
            stack += [(cell, True), *((source, False) for source, _ in sources[cell])]
    return rows

"""Single changes to a creature's limbs. `variation` picks among them and checks the result."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias, TypeVar, get_args

from numpy.random import Generator
from pydantic import Field, model_validator

from ecogym.anatomy.genome import MAX_PARTS, Joint, Neuron, NeuronType, Part, Sense, Vector
from ecogym.anatomy.limbs import DECIMALS, Address, Cell, Limb, Limbs, Seat
from ecogym.errors import EcogymError
from ecogym.settings import Settings

GAP = 0.02  # m, between a new limb and its parent
WIDEST_SWING = 1.5  # rad, either way
FREQUENCIES = (0.3, 4.0)  # Hz
FRICTIONS = (0.2, 1.5)
HEAVIEST_WEIGHT = 4.0
MOST_REPEATS = 6
MOST_NEURONS_A_LIMB = 12
SENSE_WHEEL: tuple[Sense, ...] = ("left", "left", "left", "ahead", "ahead", "above", "proximity")

Item = TypeVar("Item")


class BodyLimits(Settings):
    """What evolution may build. They keep bodies within what the engine simulates well."""

    min_parts: int = Field(default=2, ge=1, le=MAX_PARTS)
    max_parts: int = Field(default=8, ge=1, le=MAX_PARTS)
    min_edge: float = Field(default=0.06, ge=0.01, le=10)  # m
    max_edge: float = Field(default=0.5, ge=0.01, le=10)
    max_speed: float = Field(default=10.0, ge=1, le=100)  # rad/s
    max_torque_per_kg: float = Field(
        default=20.0, ge=0.1, le=1000
    )  # of the lighter part of a joint

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min_parts > self.max_parts:
            raise EcogymError(f"min_parts, {self.min_parts}, is above max_parts, {self.max_parts}.")
        if self.min_edge > self.max_edge:
            raise EcogymError(f"min_edge, {self.min_edge}, is above max_edge, {self.max_edge}.")
        return self


Mutation: TypeAlias = Callable[[Limbs, BodyLimits, Generator], None]


def pick(options: Sequence[Item], rng: Generator) -> Item:
    return options[int(rng.random() * len(options))]


def _within(value: float, low: float, high: float) -> float:
    return round(min(max(value, low), high), DECIMALS)


def _between(low: float, high: float, rng: Generator) -> float:
    return round(rng.uniform(low, high), DECIMALS)


def _jointed(limbs: Limbs, rng: Generator) -> Limb:
    """Any limb but the root, if there is one."""
    return limbs[pick([id for id in limbs if id] or [0], rng)]


def _addresses(limbs: Limbs, wanted: Callable[[Cell], object] = bool) -> list[Address]:
    return [(id, n) for id, limb in limbs.items() for n, cell in limb.cells.items() if wanted(cell)]


def _is_wave(cell: Cell) -> bool:
    return cell.neuron.type == "wave" and cell.neuron.c != "input"


def _listens(cell: Cell) -> bool:
    return cell.neuron.type != "wave" and cell.neuron.c != "input"


def _retune(limbs: Limbs, address: Address, **changes: Any) -> None:
    neuron, sources = limbs[address[0]].cells[address[1]]
    limbs[address[0]].cells[address[1]] = Cell(neuron._replace(**changes), sources)


def _listen(limbs: Limbs, target: Address, source: Address, weight: float) -> None:
    neuron, sources = limbs[target[0]].cells[target[1]]
    others = (pair for pair in sources if pair[0] != source)
    limbs[target[0]].cells[target[1]] = Cell(neuron, (*others, (source, round(weight, DECIMALS))))


def _hinge_across(axis: int, rng: Generator) -> dict[str, Any]:
    chosen = pick([(axis + 1) % 3, (axis + 2) % 3] * 3 + [axis], rng)  # seldom a twist
    return {name: float(k == chosen) for k, name in enumerate(("rx", "ry", "rz"))}


def _any_seat(rng: Generator) -> Seat:
    x, y, z = (pick([0.0, rng.uniform(-1, 1)], rng) for _ in range(3))
    return Seat(pick(range(3), rng), pick([-1, 1], rng), GAP, (x, y, z))


def _reshaped(part: Part, size: Vector) -> Part:
    """`part` in another size, of the same density."""
    mass = _within(part.m * math.prod(size) / math.prod(part.size), 0.001, 10**6)
    return part._replace(sx=size[0], sy=size[1], sz=size[2], m=mass)


def add_limb(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    id, parent = max(limbs) + 1, pick(list(limbs), rng)
    ratio = limits.max_edge / limits.min_edge
    x, y, z = (round(limits.min_edge * ratio ** rng.random(), DECIMALS) for _ in range(3))
    part = _reshaped(limbs[parent].part, (x, y, z))._replace(id=id, t="l")
    seat = _any_seat(rng)
    joint = Joint(
        0,
        parent,
        id,
        fmin=-_between(0.1, WIDEST_SWING, rng),
        fmax=_between(0.1, WIDEST_SWING, rng),
        hforce=_between(0.5, 1, rng) * limits.max_torque_per_kg * part.m,
        speed=_between(0.3 * limits.max_speed, limits.max_speed, rng),
        mirror=seat.axis == 0 and rng.random() < 0.5,
    )._replace(**_hinge_across(seat.axis, rng))
    limbs[id] = Limb(part, joint, seat)
    wire(limbs, id, rng)


def wire(limbs: Limbs, id: int, rng: Generator) -> None:
    """Give a limb its two senses, its two outputs, and a wave in time with the others."""
    elsewhere, cells = _addresses(limbs), limbs[id].cells
    tempos = [limbs[home].cells[n].neuron.hz for home, n in _addresses(limbs, _is_wave)]
    hz = pick(tempos, rng) if tempos else _between(*FREQUENCIES, rng)
    if not any(it.neuron.c == "input" and it.neuron.sense == "body" for it in cells.values()):
        cells[len(cells)] = Cell(Neuron(0, c="input", p=id))
        cells[len(cells)] = Cell(Neuron(0, c="input", j=0))
    senses = [(id, number) for number, cell in cells.items() if cell.neuron.c == "input"]
    wave, lower, raiser = range(len(cells), len(cells) + 3)
    phase, lag = _between(0, 1, rng), pick([0.0, 0.5], rng)
    cells[wave] = Cell(Neuron(0, "wave", p=id, hz=hz, phase=phase, lag=lag))
    # The bell curve falls as the wave rises, so the two outputs take turns.
    cells[lower] = Cell(Neuron(0, "gaussian", "output", j=0), (((id, wave), 1.0),))
    cells[raiser] = Cell(Neuron(0, "sigmoid", "output", j=0), (((id, wave), 1.0),))
    _listen(limbs, (id, lower), pick(senses, rng), rng.normal(0, 0.15))
    _listen(limbs, (id, raiser), pick(elsewhere or senses, rng), rng.normal(0, 0.15))


def remove_limb(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    parents = {limb.joint.p1 for limb in limbs.values() if limb.joint}
    if tips := [id for id in limbs if id and id not in parents]:
        del limbs[pick(tips, rng)]


def resize(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    limb = limbs[pick(list(limbs), rng)]
    x, y, z = (
        _within(edge * rng.lognormal(0, 0.2), limits.min_edge, limits.max_edge)
        for edge in limb.part.size
    )
    limb.part = _reshaped(limb.part, (x, y, z))


def change_friction(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    limb = limbs[pick(list(limbs), rng)]
    limb.part = limb.part._replace(kfr=_within(rng.normal(limb.part.kfr, 0.25), *FRICTIONS))


def move_limb(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    if (limb := _jointed(limbs, rng)).seat:
        x, y, z = (_within(rng.normal(share, 0.3), -1, 1) for share in limb.seat.spot)
        limb.seat = _any_seat(rng) if rng.random() < 0.2 else limb.seat._replace(spot=(x, y, z))


def change_symmetry(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    if (limb := _jointed(limbs, rng)).joint:
        if rng.random() < 0.5:
            limb.joint = limb.joint._replace(mirror=not limb.joint.mirror)
        else:
            repeat = min(max(limb.joint.repeat + pick([-1, 1], rng), 1), MOST_REPEATS)
            limb.joint = limb.joint._replace(repeat=repeat)


def change_hinge(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    limb = _jointed(limbs, rng)
    if limb.joint and limb.seat:
        low = _within(rng.normal(limb.joint.fmin, 0.25), -WIDEST_SWING, 0)
        high = _within(rng.normal(limb.joint.fmax, 0.25), 0, WIDEST_SWING)
        swing: dict[str, Any] = {"fmin": low, "fmax": high}
        options = [swing] * 4 + [{"fa": not limb.joint.fa}, _hinge_across(limb.seat.axis, rng)]
        limb.joint = limb.joint._replace(**pick(options, rng))


def change_motor(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    if (limb := _jointed(limbs, rng)).joint:
        limb.joint = limb.joint._replace(
            hforce=limb.joint.hforce * rng.lognormal(0.1, 0.3),
            speed=_within(limb.joint.speed * rng.lognormal(0, 0.25), 0.5, limits.max_speed),
        )


def cap_torques(limbs: Limbs, limits: BodyLimits) -> None:
    """A muscle must fit in its limb. Strong motors on light parts also throw the solver."""
    for limb in limbs.values():
        if limb.joint:
            most = limits.max_torque_per_kg * min(limb.part.m, limbs[limb.joint.p1].part.m)
            limb.joint = limb.joint._replace(hforce=_within(limb.joint.hforce, 0, min(most, 10**7)))


def change_weight(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    if targets := _addresses(limbs, lambda cell: cell.sources):
        home, number = pick(targets, rng)
        source, weight = pick(limbs[home].cells[number].sources, rng)
        weight = _within(rng.normal(weight, 0.4), -HEAVIEST_WEIGHT, HEAVIEST_WEIGHT)
        _listen(limbs, (home, number), source, weight)


def connect(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    if targets := _addresses(limbs, _listens):
        _listen(limbs, pick(targets, rng), pick(_addresses(limbs), rng), rng.normal(0, 0.6))


def disconnect(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    if targets := _addresses(limbs, lambda cell: cell.sources):
        home, number = pick(targets, rng)
        neuron, sources = limbs[home].cells[number]
        lost = pick(sources, rng)
        limbs[home].cells[number] = Cell(neuron, tuple(s for s in sources if s != lost))


def add_neuron(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    home = pick(list(limbs), rng)
    cells, targets, sources = limbs[home].cells, _addresses(limbs, _listens), _addresses(limbs)
    if targets and len(cells) < MOST_NEURONS_A_LIMB:
        new = home, max(cells, default=-1) + 1
        neuron = Neuron(0, pick(get_args(NeuronType), rng), p=home)
        cells[new[1]] = Cell(neuron, ((pick(sources, rng), _between(-2, 2, rng)),))
        _listen(limbs, pick(targets, rng), new, rng.normal(0, 0.5))


def heed_target(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    """Connect a neuron to a sense of the target in its own limb, which is added if need be."""
    if listeners := _addresses(limbs, _listens):
        listener, sense = pick(listeners, rng), pick(SENSE_WHEEL, rng)
        home, cells = listener[0], limbs[listener[0]].cells
        number = next((n for n, it in cells.items() if it.neuron.sense == sense), max(cells) + 1)
        cells.setdefault(number, Cell(Neuron(0, c="input", p=home, sense=sense)))
        _listen(limbs, listener, (home, number), rng.normal(0, 0.4))


def remove_neuron(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    if hidden := _addresses(limbs, lambda cell: cell.neuron.c == "normal"):
        home, number = pick(hidden, rng)
        del limbs[home].cells[number]


def change_neuron(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    if options := _addresses(limbs, lambda cell: cell.neuron.c != "input"):
        _retune(limbs, pick(options, rng), type=pick(get_args(NeuronType), rng))


def shift_wave(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    if waves := _addresses(limbs, _is_wave):
        home, number = pick(waves, rng)
        name = pick(["phase", "phase", "lag"], rng)
        shifted = rng.normal(getattr(limbs[home].cells[number].neuron, name), 0.12) % 1
        _retune(limbs, (home, number), **{name: round(shifted, DECIMALS)})


def change_tempo(limbs: Limbs, limits: BodyLimits, rng: Generator) -> None:
    """Speed up or slow down one wave, or more often all of them, which keeps a gait together."""
    if waves := _addresses(limbs, _is_wave):
        factor = rng.lognormal(0, 0.15)
        for home, number in waves if rng.random() < 0.8 else [pick(waves, rng)]:
            hz = _within(limbs[home].cells[number].neuron.hz * factor, *FREQUENCIES)
            _retune(limbs, (home, number), hz=hz)


# How often each is chosen, relative to the others.
BODY_MUTATIONS: dict[Mutation, int] = {
    add_limb: 2,
    remove_limb: 1,
    resize: 5,
    change_friction: 1,
    move_limb: 3,
    change_symmetry: 1,
    change_hinge: 4,
    change_motor: 4,
}
BRAIN_MUTATIONS: dict[Mutation, int] = {
    change_weight: 4,
    connect: 2,
    disconnect: 1,
    add_neuron: 1,
    remove_neuron: 1,
    change_neuron: 1,
    shift_wave: 4,
    change_tempo: 3,
}
TARGET_MUTATIONS: dict[Mutation, int] = {heed_target: 8, change_weight: 4}
"""Further ones, where there are targets to sense."""

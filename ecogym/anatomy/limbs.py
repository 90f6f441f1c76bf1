"""A genome taken apart limb by limb, which is the form that mutation and crossover work on.

A limb knows where it sits on its parent rather than where it is, so whatever happens to the
parent, the limb stays attached. Its neurons go wherever it goes.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ecogym.anatomy.body import facing, minus
from ecogym.anatomy.genome import Connection, Genome, Joint, Neuron, Part, Vector

DECIMALS = 4

Address: TypeAlias = tuple[int, int]  # a limb's id, and a neuron's number within the limb


class Seat(NamedTuple):
    axis: int  # the parent's face: its DNA axis and sign
    sign: int
    gap: float  # m
    spot: Vector  # from the middle of that face, where ±1 is an edge


class Cell(NamedTuple):
    neuron: Neuron
    sources: tuple[tuple[Address, float], ...] = ()


@dataclass
class Limb:
    """A part, its joint to its parent, and its neurons. The root is limb 0 and has no joint."""

    part: Part
    joint: Joint | None = None
    seat: Seat | None = None
    cells: dict[int, Cell] = field(default_factory=dict)


Limbs: TypeAlias = dict[int, Limb]


def dissect(genome: Genome) -> Limbs:
    parts = {part.id: part for part in genome.parts}
    ids = {id: id for id in parts} | {0: genome.root.id} | {genome.root.id: 0}
    limbs = {ids[part.id]: Limb(part._replace(id=ids[part.id])) for part in genome.parts}
    for joint in genome.joints:
        parent, child = parts[joint.p1], parts[joint.p2]
        offset = minus(child.centre, parent.centre)
        x, y, z = (2 * d / edge for d, edge in zip(offset, parent.size, strict=True))
        limb = limbs[ids[child.id]]
        limb.joint = joint._replace(p1=ids[parent.id], p2=ids[child.id])
        limb.seat = Seat(*facing(parent, child), (x, y, z))
    homes = genome.homes()
    addresses: dict[int, Address] = {}
    for neuron in genome.neurons:
        cells = limbs[ids[homes[neuron.id]]].cells
        addresses[neuron.id] = ids[homes[neuron.id]], len(cells)
        cells[len(cells)] = Cell(neuron)
    for source, target, weight in genome.connections:
        home, number = addresses[target]
        neuron, sources = limbs[home].cells[number]
        limbs[home].cells[number] = Cell(neuron, (*sources, (addresses[source], weight)))
    return limbs


def attached(limbs: Limbs) -> Limbs:
    """The limbs that can be reached from the root, each after its parent."""
    order = [0]
    for parent in order:
        order += sorted(id for id, limb in limbs.items() if limb.joint and limb.joint.p1 == parent)
    return {id: limbs[id] for id in order}


def seat_limbs(limbs: Limbs) -> None:
    """Move each part to where its seat says that it is."""
    for limb in attached(limbs).values():
        if limb.joint and limb.seat:
            parent, (axis, sign, gap, spot) = limbs[limb.joint.p1].part, limb.seat
            offset = [share * edge / 2 for share, edge in zip(spot, parent.size, strict=True)]
            offset[axis] = sign * ((parent.size[axis] + limb.part.size[axis]) / 2 + gap)
            x, y, z = (round(a + d, DECIMALS) for a, d in zip(parent.centre, offset, strict=True))
            limb.part = limb.part._replace(x=x, y=y, z=z)


def assemble(limbs: Limbs) -> Genome:
    """The genome of the attached limbs, less any connection from a neuron that has gone."""
    limbs = dict(sorted(attached(limbs).items()))
    addresses = [(id, number) for id, limb in limbs.items() for number in limb.cells]
    ids = {address: id for id, address in enumerate(addresses)}
    joints: list[Joint] = []
    neurons, connections = [], []
    for home, limb in limbs.items():
        for number, (neuron, sources) in limb.cells.items():
            part, joint = home if neuron.p >= 0 else -1, len(joints) if neuron.j >= 0 else -1
            id = ids[home, number]
            neurons.append(Neuron(id, neuron.type, neuron.c, part, joint, *neuron[5:]))
            connections += [Connection(ids[s], id, weight) for s, weight in sources if s in ids]
        if limb.joint:
            joints.append(limb.joint._replace(id=len(joints)))
    parts = tuple(limb.part for limb in limbs.values())
    return Genome(parts, tuple(joints), tuple(neurons), tuple(connections))

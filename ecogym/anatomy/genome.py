"""A creature's genes. Fields have the names that they have in DNA text (GALAPACOS, appendix A).

As in the paper, y is up and z is forward, so x runs from side to side. Units are metres,
kilograms, seconds and radians. Positions are those of the rest pose, in which no box is turned.
"""

import math
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import Field

MAX_PARTS = 64  # after mirroring and repetition
MAX_NEURONS = 2_000
MAX_CONNECTIONS = 20_000

Vector: TypeAlias = tuple[float, float, float]
NeuronType = Literal["sigmoid", "threshold", "gaussian", "wave"]
Sense = Literal["body", "ahead", "left", "above", "proximity"]

_Id = Annotated[int, Field(ge=0, le=10**9)]
_IdOrNone = Annotated[int, Field(ge=-1, le=10**9)]
_Number = Annotated[float, Field(ge=-1000, le=1000)]
_Size = Annotated[float, Field(ge=0.01, le=100)]
_Friction = Annotated[float, Field(ge=0, le=100)]
_Angle = Annotated[float, Field(ge=-round(math.pi, 4), le=round(math.pi, 4))]


class Part(NamedTuple):
    """A box."""

    id: _Id
    t: Literal["h", "b", "l"] = "b"  # head, body or limb
    x: _Number = 0.0  # centre
    y: _Number = 0.0
    z: _Number = 0.0
    sx: _Size = 1.0  # edge lengths
    sy: _Size = 1.0
    sz: _Size = 1.0
    ox: _Number = 1.0  # kept, and as in the paper not used
    oy: _Number = 1.0
    oz: _Number = 1.0
    m: Annotated[float, Field(ge=0.001, le=10**6)] = 1.0  # mass
    kfr: _Friction = 1.0  # friction
    sfr: _Friction = 0.4  # static friction: kept, but the engines have one coefficient

    @property
    def centre(self) -> Vector:
        return self.x, self.y, self.z

    @property
    def size(self) -> Vector:
        return self.sx, self.sy, self.sz


class Joint(NamedTuple):
    """A motorised hinge by which part `p2` hangs from part `p1`."""

    id: _Id
    p1: _Id
    p2: _Id
    t: Literal["s"] = "s"  # the paper's only type
    jx: _Number = 0.0  # the pivot, from the middle of the gap between the boxes
    jy: _Number = 0.0
    jz: _Number = 0.0
    rx: _Number = 0.0  # the axis; all zero for a level one across the limb
    ry: _Number = 0.0
    rz: _Number = 0.0
    fmin: _Angle = -1.0
    fmax: _Angle = 1.0
    hforce: Annotated[float, Field(ge=0, le=10**7)] = 10000.0  # greatest torque, N·m
    speed: Annotated[float, Field(ge=0, le=100)] = 5.0  # rad/s
    fa: bool = False  # swaps the two outputs
    mirror: bool = False  # p2 and all beyond it also grow on the other side of p1
    repeat: Annotated[int, Field(ge=1, le=MAX_PARTS)] = 1  # p2 and its limbs grow as a chain


class Neuron(NamedTuple):
    """A neuron. One that names a part or a joint is copied wherever that part is."""

    id: _Id
    type: NeuronType = "sigmoid"  # the paper's DNA calls its Gompertz curve a sigmoid
    c: Literal["normal", "input", "output"] = "normal"
    p: _IdOrNone = -1
    j: _IdOrNone = -1
    hz: Annotated[float, Field(ge=0, le=15)] = 1.0  # a wave's frequency
    phase: _Number = 0.0  # its delay, in cycles
    lag: _Number = 0.0  # the further delay of each mirrored or repeated copy
    sense: Sense = "body"  # an input's: its own part or joint, or else something of the target


class Connection(NamedTuple):
    sid: _Id  # source neuron
    tid: _Id  # target neuron
    w: _Number = 1.0


Gene: TypeAlias = Part | Joint | Neuron | Connection


class Genome(NamedTuple):
    """Everything that a creature inherits. The manual's page on DNA has each gene's fields.

    Attributes:
        parts: Its boxes.
        joints: The motorised hinges between them.
        neurons: The cells of its brain.
        connections: The weighted links between those.

    Example:
        >>> from ecogym.creatures import load_genome
        >>> worm = load_genome("worm")
        >>> heavy = worm._replace(parts=tuple(it._replace(m=2 * it.m) for it in worm.parts))
        >>> heavy.root.m / worm.root.m
        2.0
    """

    parts: tuple[Part, ...]
    joints: tuple[Joint, ...] = ()
    neurons: tuple[Neuron, ...] = ()
    connections: tuple[Connection, ...] = ()

    @property
    def root(self) -> Part:
        """The part that hangs from no other."""
        hanging = {joint.p2 for joint in self.joints}
        return next(part for part in self.parts if part.id not in hanging)

    def homes(self) -> dict[int, int]:
        """Find where the neurons are.

        Returns:
            The id of the part that each neuron lives in, by the neuron's id.
        """
        moved = {joint.id: joint.p2 for joint in self.joints}
        root = self.root.id
        return {n.id: moved[n.j] if n.j >= 0 else n.p if n.p >= 0 else root for n in self.neurons}

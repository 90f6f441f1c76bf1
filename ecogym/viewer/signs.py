"""The marks that float over animals and say what they are doing."""

from itertools import pairwise

from ecogym.rendering.palette import STATE_COLOURS
from ecogym.viewer.meshes import Mesh, ball, gem, tube, union
from ecogym.world.codes import State, names

_UNMARKED = ("dead", "wandering", "waiting", "steering", "travelling", "following", "going_home")
_SPARE = ("#7c8cff", "#ffffff", "#a0764a", "#ff7a00", "#ff9aa8", "#14e0a8", "#1a1a1a")


def _drop(colour: str) -> Mesh:
    return tube((0, 0, 0, 0.1), (0, 0, 0.2, 0.3), (0, 0, 0.45, 0.28), (0, 0, 1, 0), colour=colour)


def _heart(colour: str) -> Mesh:
    lobe = ball((0, 0.2, 0.65), (0.18, 0.29, 0.29), colour)
    return union(lobe.paired(), tube((0, 0, 0, 0), (0, 0, 0.56, 0.46, 0.15), colour=colour))


def _alarm(colour: str) -> Mesh:
    stroke = tube((0, 0, 0.42, 0.09), (0, 0, 1.25, 0.24), sides=4, colour=colour)
    return union(stroke, gem((0, 0, 0.16), 0.18, colour))


def _diamond(colour: str) -> Mesh:
    return gem((0, 0, 0.45), (0.3, 0.3, 0.45), colour)


def _snore(colour: str) -> Mesh:
    corners = (
        (0, -0.32, 0.85, 0.09),
        (0, 0.32, 0.85, 0.09),
        (0, -0.32, 0.1, 0.09),
        (0, 0.32, 0.1, 0.09),
    )
    return union(*(tube(*ends, sides=4, colour=colour) for ends in pairwise(corners)))


def _cross(colour: str) -> Mesh:
    return tube((0, -0.38, 0.05, 0.11), (0, 0.38, 0.85, 0.11), sides=4, colour=colour).paired()


_SHAPES = {"water": _drop, "mate": _heart, "flee": _alarm, "bolting": _alarm}
_SHAPES |= {"sleeping": _snore, "fighting": _cross}


def signs() -> dict[str, tuple[str, list[str]]]:
    """The name of each mark, with its colour and the states that it stands for."""
    found = {
        name: (colour, [state.name.lower() for state in states])
        for name, (colour, states) in STATE_COLOURS.items()
    }
    covered = {*_UNMARKED, *(state for _, states in found.values() for state in states)}
    for number, state in enumerate(it for it in names(State) if it not in covered):
        found[state.replace("_", " ")] = _SPARE[number % len(_SPARE)], [state]
    return found


def sign_mesh(name: str, colour: str) -> Mesh:
    return _SHAPES.get(name, _diamond)(colour)

"""The marks that float over animals and say what they are doing."""

from itertools import pairwise

from ecogym.rendering.palette import HABIT_COLOURS, STATE_COLOURS
from ecogym.scenario.scenario import Scenario
from ecogym.viewer.scene.meshes import Mesh, ball, gem, tube, union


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


def _arrow(colour: str) -> Mesh:
    head = tube((0, 0, 0, 0), (0, 0, 0.5, 0.36), sides=4, colour=colour)
    return union(head, tube((0, 0, 0.5, 0.14), (0, 0, 1, 0.14), sides=4, colour=colour))


_SHAPES = {"water": _drop, "mate": _heart, "flee": _alarm}
_SHAPES |= {"sleep": _snore, "burrow": _arrow, "fight": _cross}


def signs(scenario: Scenario) -> dict[str, tuple[str, list[str]]]:
    """The name of each mark, with its colour and the states that it stands for."""
    marks = {**STATE_COLOURS, **(HABIT_COLOURS if scenario.has_society else {})}
    return {
        name: (colour, [state.name.lower() for state in states])
        for name, (colour, states) in marks.items()
    }


def sign_mesh(name: str, colour: str) -> Mesh:
    return _SHAPES.get(name, _diamond)(colour)

"""A picture of boxes and their shadows on some ground, by casting rays. It needs no display."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecogym.anatomy.genome import Vector
from ecogym.creatures.land import RADIUS, surface
from ecogym.creatures.motion import Floats, orientation, turned, turned_back
from ecogym.jit.decorators import compiled, kernel

TO_CAMERA = (0.35, -0.86, 0.37)
TO_SUN = (0.48, -0.36, 0.8)
CLEARANCE = 0.3  # of the eye above a hill, in camera distances
FIELD_OF_VIEW = 0.7  # the picture's height over its distance from the eye
FOG_START, FOG_DEPTH = 2.0, 5.0  # in camera distances
SKY = (214.0, 228.0, 240.0)
TILES = ((176.0, 196.0, 160.0), (160.0, 182.0, 146.0))  # each a metre square
_HALF_SIZE, _COLOUR, _RADIUS = 7, 10, 13  # columns of a box, after its pose

Box: TypeAlias = tuple[Sequence[float], Sequence[float], Sequence[float]]
"""Its centre and quaternion, its edges, and its colour."""


class Floor(NamedTuple):
    heights: Floats = np.empty((0, 0))  # as those of a `Land`; none for level ground
    paint: Floats = np.empty((0, 0, 3))  # colours all over that land; none for squares of a metre
    up: Vector = (0.0, 0.0, 1.0)


def photograph(
    things: Iterable[Box], floor: Floor, focus: Floats, distance: float, size: tuple[int, int]
) -> NDArray[np.uint8]:
    rows = [[*pose, *np.divide(s, 2), *colour, math.hypot(*s) / 2] for pose, s, colour in things]
    eye = eye_for(focus, distance)
    eye[2] = max(eye[2], surface(floor.heights, *eye[:2])[0] + CLEARANCE * distance)
    ahead = (focus - eye) / math.dist(focus, eye)
    right = np.cross(ahead, floor.up)
    right /= np.linalg.norm(right)
    camera = np.array([eye, ahead, right, np.cross(right, ahead)])
    pixels = np.empty((size[1], size[0], 3), np.uint8)
    _cast_rays(camera, distance, np.array(rows).reshape(-1, _RADIUS + 1), floor, pixels)
    return pixels


def eye_for(focus: Floats, distance: float) -> Floats:
    eye: Floats = focus + distance * np.array(TO_CAMERA) / math.hypot(*TO_CAMERA)
    return eye


@kernel
def _cast_rays(
    camera: Floats, distance: float, boxes: Floats, floor: Floor, pixels: NDArray[np.uint8]
) -> None:
    """`camera` holds the eye and the directions ahead, right and up."""
    height, width = pixels.shape[0], pixels.shape[1]
    eye = (camera[0, 0], camera[0, 1], camera[0, 2])
    for row in range(height):
        for column in range(width):
            across = FIELD_OF_VIEW * (column + 0.5 - width / 2) / height
            up = FIELD_OF_VIEW * (height / 2 - row - 0.5) / height
            norm = math.sqrt(1 + across**2 + up**2)
            ray = (
                (camera[1, 0] + across * camera[2, 0] + up * camera[3, 0]) / norm,
                (camera[1, 1] + across * camera[2, 1] + up * camera[3, 1]) / norm,
                (camera[1, 2] + across * camera[2, 2] + up * camera[3, 2]) / norm,
            )
            colour, reach = _seen(boxes, floor, eye, ray, (FOG_START + FOG_DEPTH) * distance)
            fog = min(max((reach / distance - FOG_START) / FOG_DEPTH, 0.0), 1.0)
            for k in range(3):
                pixels[row, column, k] = int(colour[k] + fog * (SKY[k] - colour[k]))


@compiled
def _seen(
    boxes: Floats, floor: Floor, eye: Vector, ray: Vector, sight: float
) -> tuple[Vector, float]:
    """The lit colour of what a ray meets, and how far away that is."""
    index, reach, normal = _first_hit(boxes, eye, ray)
    to_ground, ground_normal = _ground_hit(floor.heights, eye, ray, min(reach, sight))
    if to_ground < reach:
        index, reach, normal = -1, to_ground, ground_normal
    if reach > 1e6:
        return SKY, reach
    short = reach - 1e-4
    point = (eye[0] + short * ray[0], eye[1] + short * ray[1], eye[2] + short * ray[2])
    if index < 0:
        colour = _ground_colour(floor.paint, point[0], point[1])
    else:
        colour = (boxes[index, _COLOUR], boxes[index, _COLOUR + 1], boxes[index, _COLOUR + 2])
    light = 0.56 + 0.08 * normal[2]
    if _dot(normal, TO_SUN) > 0 and _first_hit(boxes, point, TO_SUN)[0] < 0:
        light += 0.36 * _dot(normal, TO_SUN)
    return (colour[0] * light, colour[1] * light, colour[2] * light), reach


@compiled
def _ground_colour(paint: Floats, x: float, y: float) -> Vector:
    if not len(paint):
        return TILES[(math.floor(x) + math.floor(y)) % 2]
    per_metre, last = len(paint) / (2 * RADIUS), len(paint) - 1
    row = min(max(int((y + RADIUS) * per_metre), 0), last)
    column = min(max(int((x + RADIUS) * per_metre), 0), last)
    return paint[row, column, 0], paint[row, column, 1], paint[row, column, 2]


@compiled
def _ground_hit(heights: Floats, eye: Vector, ray: Vector, sight: float) -> tuple[float, Vector]:
    """The distance along a ray to the ground, and its normal there."""
    if not len(heights):
        return -eye[2] / ray[2] if ray[2] < 0 else math.inf, (0.0, 0.0, 1.0)
    reach = 0.0
    while reach < sight:
        height, along_x, along_y = surface(
            heights, eye[0] + reach * ray[0], eye[1] + reach * ray[1]
        )
        gap = eye[2] + reach * ray[2] - height
        if gap < 0.002 * reach:
            length = math.sqrt(1 + along_x**2 + along_y**2)
            return reach, (-along_x / length, -along_y / length, 1 / length)
        reach += gap + 1e-3  # too short a step to pass through a hill
    return math.inf, (0.0, 0.0, 1.0)


@compiled
def _first_hit(boxes: Floats, start: Vector, ray: Vector) -> tuple[int, float, Vector]:
    """The nearest box along a ray, or -1, with its distance and the normal of the face."""
    nearest, reach, normal = -1, math.inf, (0.0, 0.0, 1.0)
    for index in range(len(boxes)):
        offset = (
            start[0] - boxes[index, 0],
            start[1] - boxes[index, 1],
            start[2] - boxes[index, 2],
        )
        if _dot(offset, offset) - _dot(offset, ray) ** 2 > boxes[index, _RADIUS] ** 2:
            continue
        turn = orientation(boxes[index])
        origin, heading = turned_back(turn, offset), turned_back(turn, ray)
        enter, leave, face = -math.inf, math.inf, 0
        for k in range(3):
            half = math.copysign(boxes[index, _HALF_SIZE + k], heading[k])
            if (-half - origin[k]) / heading[k] > enter:
                enter, face = (-half - origin[k]) / heading[k], k
            leave = min(leave, (half - origin[k]) / heading[k])
        if 0 < enter < min(leave, reach):
            out = -math.copysign(1.0, heading[face])
            nearest, reach = index, enter
            normal = turned(turn, (out * (face == 0), out * (face == 1), out * (face == 2)))
    return nearest, reach, normal


@compiled
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]

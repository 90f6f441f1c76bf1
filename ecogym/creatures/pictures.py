"""Pictures of a creature, by casting rays: boxes, their shadows, and a floor marked in metres.

Drawing needs only poses, so it works without a display and on a life that is already over.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ecogym.anatomy.body import Body
from ecogym.anatomy.genome import Vector
from ecogym.creatures.ground import STANDARD, Conditions
from ecogym.creatures.land import surface
from ecogym.creatures.motion import Floats, Life, orientation, turned, turned_back
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.creatures.props import Prop, props_of
from ecogym.jit.decorators import compiled, kernel
from ecogym.rendering.animation import Frame, save_film, with_pause
from ecogym.runtime.files import PathLike

TO_CAMERA = (0.35, -0.86, 0.37)
TO_SUN = (0.48, -0.36, 0.8)
CLEARANCE = 0.3  # of the eye above a hill, in camera distances
FIELD_OF_VIEW = 0.7  # the picture's height over its distance from the eye
FOG_START, FOG_DEPTH = 2.0, 5.0  # in camera distances
SKY = (214.0, 228.0, 240.0)
TILES = ((176.0, 196.0, 160.0), (160.0, 182.0, 146.0))  # each a metre square
COLOURS = {"h": (235, 110, 70), "b": (240, 190, 80), "l": (80, 145, 220)}
LONGEST_ANIMATION = 20  # s
_HALF_SIZE, _COLOUR, _RADIUS = 7, 10, 13  # columns of a box, after its pose


def picture(
    body: Body,
    poses: Floats,
    conditions: Conditions = STANDARD,
    *,
    focus: Floats | None = None,
    props: Sequence[Prop] = (),
    size: tuple[int, int] = (480, 320),
) -> NDArray[np.uint8]:
    """One RGB frame of `body` in `poses`, with the camera on `focus` or else on the body."""
    distance = 0.5 + 1.7 * body.length
    focus = poses[:, :3].mean(axis=0) if focus is None else focus
    things = [
        (pose, segment.size, COLOURS[segment.part.t])
        for pose, segment in zip(poses.tolist(), body.segments, strict=True)
    ]
    for centre, edges, colour in props:
        if math.dist(centre[:2], focus[:2]) < (FOG_START + FOG_DEPTH) * distance:
            things.append(([*centre, 0, 0, 0, 1], edges, colour))
    boxes = np.array(
        [[*pose, *np.divide(s, 2), *colour, math.hypot(*s) / 2] for pose, s, colour in things]
    )
    eye = focus + distance * np.array(TO_CAMERA) / math.hypot(*TO_CAMERA)
    eye[2] = max(eye[2], conditions.height_at(*eye[:2]) + CLEARANCE * distance)
    ahead = (focus - eye) / math.dist(focus, eye)
    right = np.cross(ahead, conditions.up)
    right /= np.linalg.norm(right)
    camera = np.array([eye, ahead, right, np.cross(right, ahead)])
    pixels = np.empty((size[1], size[0], 3), np.uint8)
    heights = conditions.land.heights if conditions.land else np.empty((0, 0))
    _cast_rays(camera, distance, boxes, heights, pixels)
    return pixels


def save_animation(life: Life, path: PathLike, size: tuple[int, int] = (360, 240)) -> None:
    """Write a life, or its first 20 seconds, as a film that plays at its true speed.

    Args:
        life: From `live`, or a creature env's `life`.
        path: An MP4 if it ends in `.mp4`, which needs the `video` extra, and otherwise a GIF.
        size: Its width and height, in pixels.

    Example:
        >>> from ecogym.creatures import live, save_animation
        >>> save_animation(live("worm", seconds=1), "worm.gif", size=(120, 80))
    """
    from scipy.ndimage import gaussian_filter1d

    focus = gaussian_filter1d(life.poses[:, :, :3].mean(axis=1), 4, axis=0, mode="nearest")
    ticks = range(0, min(len(life.frames), LONGEST_ANIMATION * DECISIONS_PER_SECOND + 1), 2)
    distance, jump = life.distance, np.maximum.accumulate(life.jump)

    def frame(tick: int) -> Frame:
        scene = life.body, life.poses[tick], life.conditions
        pixels = picture(*scene, focus=focus[tick], props=props_of(life, tick), size=size)
        image = Image.fromarray(pixels)
        note = f"{tick / DECISIONS_PER_SECOND:.1f} s   {distance[tick]:.1f} m"
        if life.reached is None:
            note += f"   best jump {jump[tick]:.2f} m"
        else:
            note += f"   targets reached: {life.reached[tick]}"
        ImageDraw.Draw(image).text((6, 4), note, (30, 30, 30))
        return np.asarray(image)

    fps = DECISIONS_PER_SECOND / ticks.step
    save_film(path, with_pause(map(frame, ticks), fps), fps)


@kernel
def _cast_rays(
    camera: Floats, distance: float, boxes: Floats, heights: Floats, pixels: NDArray[np.uint8]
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
            colour, reach = _seen(boxes, heights, eye, ray, (FOG_START + FOG_DEPTH) * distance)
            fog = min(max((reach / distance - FOG_START) / FOG_DEPTH, 0.0), 1.0)
            for k in range(3):
                pixels[row, column, k] = int(colour[k] + fog * (SKY[k] - colour[k]))


@compiled
def _seen(
    boxes: Floats, heights: Floats, eye: Vector, ray: Vector, sight: float
) -> tuple[Vector, float]:
    """The lit colour of what a ray meets, and how far away that is."""
    index, reach, normal = _first_hit(boxes, eye, ray)
    to_ground, ground_normal = _ground_hit(heights, eye, ray, min(reach, sight))
    if to_ground < reach:
        index, reach, normal = -1, to_ground, ground_normal
    if reach > 1e6:
        return SKY, reach
    short = reach - 1e-4
    point = (eye[0] + short * ray[0], eye[1] + short * ray[1], eye[2] + short * ray[2])
    if index < 0:
        colour = TILES[(math.floor(point[0]) + math.floor(point[1])) % 2]
    else:
        colour = (boxes[index, _COLOUR], boxes[index, _COLOUR + 1], boxes[index, _COLOUR + 2])
    light = 0.56 + 0.08 * normal[2]
    if _dot(normal, TO_SUN) > 0 and _first_hit(boxes, point, TO_SUN)[0] < 0:
        light += 0.36 * _dot(normal, TO_SUN)
    return (colour[0] * light, colour[1] * light, colour[2] * light), reach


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

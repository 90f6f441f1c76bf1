"""Pictures of a creature on a floor that is marked in metres.

Drawing needs only poses, so it works without a display and on a life that is already over.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ecogym.anatomy.body import Body, develop
from ecogym.anatomy.genome import Genome
from ecogym.creatures.ground import STANDARD, Conditions
from ecogym.creatures.life import motionless_life
from ecogym.creatures.motion import Floats, Life
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.creatures.props import Prop, props_of
from ecogym.creatures.rays import FOG_DEPTH, FOG_START, Box, Floor, photograph
from ecogym.rendering.animation import Frame, save_film, with_pause
from ecogym.runtime.files import PathLike

COLOURS = {"h": (235, 110, 70), "b": (240, 190, 80), "l": (80, 145, 220)}
LONGEST_ANIMATION = 20  # s


def boxes_of(body: Body, poses: Floats) -> list[Box]:
    return [
        (pose, segment.size, COLOURS[segment.part.t])
        for pose, segment in zip(poses.tolist(), body.segments, strict=True)
    ]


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
    things = boxes_of(body, poses)
    for centre, edges, colour in props:
        if math.dist(centre[:2], focus[:2]) < (FOG_START + FOG_DEPTH) * distance:
            things.append(([*centre, 0, 0, 0, 1], edges, colour))
    floor = Floor(conditions.land.heights) if conditions.land else Floor()
    return photograph(things, floor._replace(up=conditions.up), focus, distance, size)


def portrait(genome: Genome, plan: Genome) -> NDArray[np.uint8]:
    """A body at rest. All that are drawn for one `plan` have the same scale."""
    body, usual = develop(genome), develop(plan)
    poses = motionless_life(genome, 0, None).poses[0]
    focus = np.array([*poses[:, :2].mean(axis=0), -0.6 * usual.bounds[2][0]])
    return photograph(boxes_of(body, poses), Floor(), focus, 1.6 * usual.length, (300, 200))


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

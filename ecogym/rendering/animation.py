"""Frames as an animated GIF."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ecogym.runtime.files import PathLike, replacing


def save_gif(
    path: PathLike,
    frames: Sequence[NDArray[np.uint8]],
    milliseconds: int | list[int],
    colours: int = 255,
) -> None:
    """`milliseconds` is how long each frame shows, in tens. One palette serves all frames, so what
    stands still neither flickers nor takes up room."""
    sample = np.vstack(frames[:: len(frames) // 8 + 1])
    palette = Image.fromarray(sample).quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames
    )
    with replacing(path) as temporary:
        first.save(
            temporary, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0
        )

"""Frames as an animated GIF."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ecogym.files import PathLike, replacing


def save_gif(path: PathLike, frames: Sequence[NDArray[np.uint8]], frames_per_second: float) -> None:
    """One palette serves all frames, so what stands still neither flickers nor takes up room."""
    sample = np.vstack(frames[:: max(len(frames) // 4, 1)])
    palette = Image.fromarray(sample).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames
    )
    with replacing(path) as temporary:
        first.save(
            temporary, save_all=True, append_images=rest, duration=1000 / frames_per_second, loop=0
        )

"""Frames as an MP4 or a GIF. They are written as they come, so a film never lies in memory."""

import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from ecogym.errors import EcogymError, require_extra
from ecogym.runtime.files import PathLike, replacing

Frame: TypeAlias = NDArray[np.uint8]

FASTEST_GIF = 50  # frames a second; browsers slow a faster one down to 10
_LONGEST_DELAY = 600  # s; a GIF holds up to 65,535 hundredths for a frame
_COLOURS = 255  # in a frame of a GIF, beside the transparent one
_H264 = {
    "crf": "20",
    "preset": "veryfast",
    # sRGB, with the matrix that PyAV converts by. Unless it has all four, a browser guesses.
    "colorspace": "smpte170m",
    "color_primaries": "bt709",
    "color_trc": "iec61966-2-1",
    "color_range": "tv",
}


def require_film_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".mp4", ".gif"):
        raise EcogymError(f"A film's name ends in .mp4 or .gif, and {path} does not.")


def save_film(path: PathLike, frames: Iterable[Frame], fps: float) -> None:
    """Write RGB `frames` of one size, as an MP4 if `path` ends so, or else as a GIF.

    Whatever is wrong with `path` or `fps` is refused before the first frame is asked for.
    """
    is_mp4 = Path(path).suffix.lower() == ".mp4"
    if Path(path).is_dir():
        raise EcogymError(f"Cannot write {path}: it is a folder.")
    if is_mp4:
        require_extra("video", "av")
    elif fps > FASTEST_GIF:
        raise EcogymError(f"A GIF plays at most {FASTEST_GIF} frames a second, not {fps:g}.")
    with replacing(path) as temporary:
        temporary.touch()
        rest = iter(frames)
        if (first := next(rest, None)) is None:
            raise EcogymError("A film needs at least one frame.")
        if is_mp4:
            _write_mp4(temporary, first, rest, fps)
        else:
            _write_gif(temporary, first, rest, fps)


def with_pause(frames: Iterable[Frame], fps: float) -> Iterator[Frame]:
    """The last frame stays for half a second, so that the ending can be seen."""
    frame = None
    for frame in frames:
        yield frame
    if frame is not None:
        yield from [frame] * (round(fps / 2) - 1)


def _write_mp4(path: Path, first: Frame, rest: Iterator[Frame], fps: float) -> None:
    """H.264 in yuv420p, with its index first, which browsers play while they load it."""
    import av

    # The format has one colour for each square of four pixels, and so needs even sides.
    height, width, _ = first.shape
    margins = ((0, height % 2), (0, width % 2), (0, 0))
    # An absolute path, as FFmpeg would take what precedes a colon for a protocol.
    with av.open(str(path.absolute()), "w", "mp4", {"movflags": "faststart"}) as film:
        stream = film.add_stream("libx264", Fraction(fps).limit_denominator(1000), _H264)
        stream.height, stream.width = height + height % 2, width + width % 2
        stream.pix_fmt = "yuv420p"
        for frame in itertools.chain([first], rest):
            film.mux(stream.encode(av.VideoFrame.from_ndarray(np.pad(frame, margins, "edge"))))
        film.mux(stream.encode())


def _write_gif(path: Path, first: Frame, rest: Iterator[Frame], fps: float) -> None:
    """Block by block, since Pillow's `save` gathers all frames before it writes any."""
    with path.open("wb") as file:
        canvas = Image.new("P", (first.shape[1], first.shape[0]))
        file.writelines(GifImagePlugin.getheader(canvas, info={"loop": 0})[0])
        shown = None
        for frame, start, end in _without_repeats(first, rest, int(_LONGEST_DELAY * fps)):
            patch, corner = _changes(frame, shown)
            blocks = GifImagePlugin.getdata(
                patch,
                corner,
                # A GIF counts in hundredths of a second, so uneven delays keep the whole in time.
                duration=10 * (round(100 * end / fps) - round(100 * start / fps)),
                transparency=patch.info["transparency"],
                disposal=1,  # it stays under the next
                include_color_table=True,
            )
            file.writelines(blocks)
            blocks.clear()  # Pillow keeps the list in a class, which is freed only much later
            shown = frame
        file.write(b";")


def _without_repeats(
    first: Frame, rest: Iterator[Frame], most: int
) -> Iterator[tuple[Frame, int, int]]:
    """Each frame with the range of numbers, at `most` so many, over which it stays the same."""
    held, start, end = first, 0, 1
    for frame in rest:
        if end - start >= most or not np.array_equal(frame, held):
            yield held, start, end
            held, start = frame, end
        end += 1
    yield held, start, end


def _changes(frame: Frame, shown: Frame | None) -> tuple[Image.Image, tuple[int, int]]:
    """What differs from the frame that is `shown`, in a palette of its own, and its top left.

    The rest is transparent, so what stands still neither flickers nor takes up room.
    """
    red, green, blue = np.moveaxis(frame != (~frame if shown is None else shown), 2, 0)
    changed = red | green | blue
    changed[0, 0] |= not changed.any()  # a block cannot be empty
    # Of Pillow's methods, only this keeps rare colours and gives plain areas much the same colour
    # in each frame. The others leave streaks where something has passed.
    pixels = Image.fromarray(frame[changed][None]).quantize(_COLOURS, Image.Quantize.FASTOCTREE)
    clear = int(np.asarray(pixels).max()) + 1
    palette = (pixels.getpalette() or [])[: 3 * clear]
    indices = np.full(changed.shape, clear, np.uint8)
    indices[changed] = np.asarray(pixels)[0]
    rows, columns = (np.flatnonzero(changed.any(axis=axis)) for axis in (1, 0))
    patch = Image.fromarray(indices[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
    patch.putpalette([*palette, 0, 0, 0])
    patch.info["transparency"] = clear
    return patch, (int(columns[0]), int(rows[0]))

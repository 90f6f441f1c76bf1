"""Land from a picture or an array."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, InstanceOf, PlainSerializer

from ecogym.errors import EcogymError

if TYPE_CHECKING:
    from PIL.Image import Image

_NO_DATA = 1e30  # maps mark their gaps with numbers beyond this


class Heightmap:
    """Heights as `levels` from 0, the lowest, to 1, the highest. The first row is the north."""

    def __init__(self, heights: Any) -> None:
        try:
            values = np.ma.asarray(heights, np.float64).filled(np.nan)
        except (TypeError, ValueError):
            raise EcogymError(
                f"A heightmap is a file's path or a table of numbers, not {heights!r:.40}."
            ) from None
        if values.ndim != 2 or not values.size:
            raise EcogymError(
                f"A heightmap has rows and columns of heights, not the shape {values.shape}."
            )
        if gaps := np.count_nonzero(~(abs(values) < _NO_DATA)):
            raise EcogymError(
                f"{gaps:,} of its heights are NaN, masked or mark missing data. Fill them in."
            )
        span = np.ptp(values)
        levels = (values - values.min()) / span if span else np.ones_like(values)
        self.levels: NDArray[np.float32] = np.ascontiguousarray(levels, np.float32)
        self.levels.flags.writeable = False

    def __repr__(self) -> str:
        return "<Heightmap of {1} by {0}>".format(*self.levels.shape)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Heightmap) and np.array_equal(self.levels, other.levels)

    def __hash__(self) -> int:
        return hash(self.levels.shape)

    def on_cells(self, rows: int, columns: int) -> NDArray[np.float32]:
        """The levels stretched over a land's cells, by row from the south."""
        from PIL import Image

        stretched = Image.fromarray(self.levels).resize((columns, rows), Image.Resampling.BILINEAR)
        return np.asarray(stretched)[::-1].clip(0, 1)


def as_heightmap(source: object) -> Heightmap | None:
    """From a path, a Pillow image or an array. `False` takes away one that was inherited."""
    if source is None or source is False:
        return None
    if isinstance(source, Heightmap):
        return source
    if isinstance(source, str | os.PathLike):
        return Heightmap(_read(Path(source)))
    from PIL import Image

    return Heightmap(_brightness(source) if isinstance(source, Image.Image) else source)


def _read(path: Path) -> Any:
    from PIL import Image

    try:
        if path.suffix.lower() == ".npy":
            return np.load(path)
        with Image.open(path) as file:
            return _brightness(file)
    except (OSError, ValueError, EOFError, SyntaxError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise EcogymError(f"Cannot read {path} as a picture or a .npy file: {reason}.") from None


def _brightness(image: "Image") -> NDArray[Any]:
    from PIL import ImageOps

    has_16_bits = any(";16" in str(tile[3]) for tile in getattr(image, "tile", ()))
    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith(("I", "F")):
        return np.asarray(upright)
    grey = np.asarray(upright.convert("RGBA").convert("L"))
    if has_16_bits and np.ptp(grey) < 128:
        raise EcogymError(
            "Pillow reads colour at 8 bits, which would flatten this 16-bit heightmap. "
            "Save it as greyscale without transparency"
        )
    return grey


HeightmapSetting: TypeAlias = Annotated[
    InstanceOf[Heightmap] | None,
    BeforeValidator(as_heightmap),
    PlainSerializer(lambda it: it.levels.tolist(), when_used="json-unless-none"),
]

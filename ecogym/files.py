"""Reading and writing files so that a crash or a bad file loses nothing."""

import codecs
import glob
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ecogym.errors import EcogymError

PathLike: TypeAlias = str | os.PathLike[str]

MAX_TEXT_BYTES = 16 * 2**20
MAX_ARRAY_FILE_BYTES = 16 * 2**30
_SIGNS_OF_DAMAGE = (
    *(SafetensorError, OSError, ValueError, LookupError),
    *(TypeError, AttributeError, ArithmeticError, RecursionError),
)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that takes the place of `path` on success."""
    target = Path(path)
    temporary = target.parent / f".{target.stem}.{os.getpid()}.partial{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise EcogymError(f"Cannot write {target}: {error.strerror or error}.") from error


def torn_files(folder: Path, name: str | None = None) -> list[Path]:
    """What killed processes left in `folder` while `replacing` the file `name`, or any file."""
    if name is None:
        return list(folder.glob(".*.[0-9]*.partial*"))
    escaped = Path(glob.escape(name))
    return list(folder.glob(f".{escaped.stem}.[0-9]*.partial{escaped.suffix}"))


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_json(path: PathLike, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, allow_nan=False) + "\n")


def read_text(path: PathLike) -> str:
    """A text file in UTF-8 or UTF-16, without its byte-order mark and with plain line ends."""
    try:
        with Path(path).open("rb") as file:
            raw = file.read(MAX_TEXT_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise EcogymError(f"Cannot read {path}: {reason}.") from error
    if len(raw) > MAX_TEXT_BYTES:
        raise EcogymError(f"{path} is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB.")
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = raw.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise EcogymError(f"{path} is not UTF-8 text (see byte {error.start}).") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_arrays(
    path: PathLike,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any]],
) -> None:
    """Write a safetensors file that says what `kind` of thing it holds, in which `version`."""
    described = json.dumps({"kind": kind, "version": version, **header})
    contiguous = {name: array.copy(order="C") for name, array in arrays.items()}
    metadata = {"ecogym": described, "checksum": _checksum(described, contiguous)}
    with replacing(path) as temporary:
        temporary.write_bytes(save(contiguous, metadata=metadata))


def _checksum(described: str, arrays: Mapping[str, NDArray[Any]]) -> str:
    hasher = hashlib.sha256(described.encode())
    for name, array in sorted(arrays.items()):
        hasher.update(f"{name}{array.dtype}{array.shape}".encode())
        hasher.update(array.tobytes())
    return hasher.hexdigest()


def read_arrays(
    path: PathLike, kind: str, newest_version: int
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The header and arrays of a file from `write_arrays`. Reading one never runs code."""
    if not Path(path).is_file():
        raise EcogymError(f"There is no {kind} file at {path}.")
    if Path(path).stat().st_size > MAX_ARRAY_FILE_BYTES:
        raise EcogymError(f"{path} is larger than the limit of {MAX_ARRAY_FILE_BYTES >> 30} GiB.")
    with damage_reported(path, kind), safe_open(path, framework="numpy") as file:
        metadata = file.metadata() or {}
        header = json.loads(metadata.get("ecogym", "{}"))
        if header.get("kind") != kind:
            holds = f": it holds a {header['kind']}" if "kind" in header else ""
            raise EcogymError(f"{path} is not an ecogym {kind} file{holds}.")
        if header["version"] > newest_version:
            raise EcogymError(
                f"{path} has {kind} format {header['version']}, and this ecogym reads up to "
                f"format {newest_version}. Upgrade ecogym to open it."
            )
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if _checksum(metadata["ecogym"], arrays) != metadata["checksum"]:
            raise ValueError("its contents do not match its checksum")
        return header, arrays


@contextmanager
def damage_reported(path: PathLike, kind: str) -> Iterator[None]:
    """Turn whatever goes wrong while interpreting a file into one error that names it."""
    try:
        yield
    except EcogymError:
        raise
    except _SIGNS_OF_DAMAGE as error:
        raise EcogymError(f"{path} is damaged, or is not a {kind} file: {error}") from error


def require_free_folder(path: PathLike, hint: str) -> None:
    """As `claim_folder`, for work that may yet be refused: the folder itself is not left."""
    is_new = not os.path.lexists(path)
    folder = claim_folder(path, hint)
    if is_new:
        with suppress(OSError):
            folder.rmdir()


def claim_folder(path: PathLike, hint: str) -> Path:
    """Create an output folder, or refuse with `hint` if it already holds something."""
    folder = Path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        used = set(folder.iterdir()) - set(torn_files(folder))
    except OSError as error:
        raise EcogymError(f"Cannot use {folder} as a folder: {error.strerror}.") from error
    if used:
        raise EcogymError(f"{folder} is not empty. {hint}")
    return folder

"""Reading and writing files so that a crash or a bad file loses nothing."""

import codecs
import errno
import glob
import hashlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ecogym.errors import EcogymError

if TYPE_CHECKING:
    from filelock import BaseFileLock

PathLike: TypeAlias = str | os.PathLike[str]
_Result = TypeVar("_Result")

LOCK_FILE = ".ecogym.lock"
MAX_TEXT_BYTES = 16 * 2**20
MAX_ARRAY_FILE_BYTES = 16 * 2**30
_SIGNS_OF_DAMAGE = (
    *(SafetensorError, OSError, ValueError, LookupError),
    *(TypeError, AttributeError, ArithmeticError, RecursionError),
)
_OPEN_FILES_BLOCK = sys.platform == "win32"
_RETRY_SECONDS = [0.005 * 2**attempt for attempt in range(11)]  # 10 s in all
_IN_USE = "is in use by another run. Wait for it to end, or choose another output."
_LOCKS_UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_locked_by_callers: ContextVar[tuple[str, ...]] = ContextVar("locked_by_callers", default=())


def retrying(action: Callable[[], _Result]) -> _Result:
    """The result of `action`, which opens, replaces or deletes a file.

    Windows denies these while another program reads or replaces that file, so there the action is
    tried again for a while.
    """
    for seconds in _RETRY_SECONDS if _OPEN_FILES_BLOCK else ():
        try:
            return action()
        except PermissionError:
            time.sleep(seconds)
    return action()


def _partial_name(stem: str, writer: object, suffix: str) -> str:
    return f".{stem}.{writer}.partial{suffix}"


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that takes the place of `path` on success."""
    target = Path(path)
    temporary = target.parent / _partial_name(target.stem, os.getpid(), target.suffix)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            retrying(lambda: temporary.replace(target))
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise EcogymError(f"Cannot write {target}: {error.strerror or error}.") from error


def torn_files(folder: Path, name: str | None = None) -> list[Path]:
    """What killed processes left in `folder` while `replacing` the file `name`, or any file."""
    escaped = Path(glob.escape(name or ""))
    stem, suffix = (escaped.stem, escaped.suffix) if name else ("*", "*")
    return list(folder.glob(_partial_name(stem, "[0-9]*", suffix)))


def names_in(folder: Path) -> set[str]:
    """The names in an output folder, without its lock and what killed processes half wrote."""
    with _as_a_folder(folder):
        return {it.name for it in set(folder.iterdir()) - set(torn_files(folder))} - {LOCK_FILE}


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_json(path: PathLike, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, allow_nan=False) + "\n")


def read_text(path: PathLike) -> str:
    """A text file in UTF-8 or UTF-16, without its byte-order mark and with plain line ends."""
    try:
        with retrying(lambda: Path(path).open("rb")) as file:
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
    with _as_a_folder(folder):
        folder.mkdir(parents=True, exist_ok=True)
    if names_in(folder):
        raise EcogymError(f"{folder} is not empty. {hint}")
    return folder


@contextmanager
def _as_a_folder(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EcogymError(f"Cannot use {folder} as a folder: {error.strerror}.") from error


class FolderLock:
    """Keeps other writers out of the folder `path`, until `release` or the end of the process.

    The folder is created if need be. If it is already locked, by this process or another, the
    `EcogymError` gives its path and then `refusal`. A file system without locks keeps nobody out.
    """

    def __init__(self, path: PathLike, refusal: str = _IN_USE) -> None:
        from filelock import FileLock, Timeout  # slow to import, and most programs never lock

        folder = Path(path).absolute()
        self._file = folder / LOCK_FILE
        self._created = list(takewhile(lambda it: not os.path.lexists(it), self._file.parents))
        self._lock: BaseFileLock = FileLock(self._file, thread_local=False, fallback_to_soft=False)
        with _as_a_folder(Path(path)):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire(blocking=False)
            except Timeout:
                raise EcogymError(f"{path} {refusal}") from None
            except OSError as error:
                if error.errno not in _LOCKS_UNSUPPORTED:
                    raise

    def release(self) -> None:
        """Let other writers in, and remove the folder if it was created for nothing."""
        if self._lock.is_locked:
            # Before the release, or it might be the next writer's lock that is deleted. Windows
            # can refuse this, and there filelock deletes the file itself.
            with suppress(OSError):
                self._file.unlink()
            self._lock.release()
        with suppress(OSError):
            while self._created:
                self._created.pop(0).rmdir()


@contextmanager
def locked_folder(path: PathLike) -> Iterator[Path]:
    """Hold a `FolderLock` on `path` for a `with` block, and yield the folder.

    Code that the block calls may lock the same folder in this way, as when a command runs a search.
    Other threads and processes are refused. Check what the folder holds inside the block.
    """
    held, real = _locked_by_callers.get(), os.path.realpath(path)
    if real in held:
        yield Path(path)
        return
    lock, token = FolderLock(path), _locked_by_callers.set((*held, real))
    try:
        yield Path(path)
    finally:
        _locked_by_callers.reset(token)
        lock.release()

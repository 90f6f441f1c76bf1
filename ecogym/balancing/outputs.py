"""Where a search writes, and what it may replace."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ecogym.errors import EcogymError
from ecogym.evolution import checkpoint, start
from ecogym.runtime import tensorboard
from ecogym.runtime.files import (
    PathLike,
    locked_folder,
    names_in,
    read_text,
    replacing,
    torn_files,
    write_text,
)
from ecogym.scenario.scenario import Scenario

_LEDGER = ".replaceable"
_OWN = (  # in the order of removal, so that no half-removed search can be resumed
    start.FILE_NAME,
    checkpoint.FILE_NAME,
    "best.toml",
    "genes.png",
    "history.csv",
    "score.png",
    "summary.json",
    tensorboard.FOLDER_NAME,
)


class Outputs:
    """The scenario `NAME.toml`, and beside it the search's folder, `NAME.search`.

    A ledger in the folder lists the digests of the contents of `NAME.toml` that may be replaced.
    By those a resumed search tells its own file from an edited one, wherever it was killed.
    """

    def __init__(self, out: PathLike, *, resume: bool, overwrite: bool) -> None:
        self.file = Path(out)
        if self.file.suffix.lower() != ".toml" or self.file.is_dir():
            raise EcogymError(f"The output is a scenario file, such as balanced.toml, not {out}.")
        self.folder = self.file.with_suffix(".search")
        self.summary = self.folder / "summary.json"
        self._copy, self._ledger = self.folder / "best.toml", self.folder / _LEDGER
        self._resume, self._overwrite = resume, overwrite

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other searches out, and refuse outputs that may not be replaced."""
        with locked_folder(self.folder):
            if not (self._resume or self._overwrite):
                self._require_unused()
            if not self._may_write():
                raise EcogymError(
                    f"{self.file} is not as this search left it. Move it, or add --overwrite."
                )
            yield

    def _require_unused(self) -> None:
        if any((self.folder / name).exists() for name in _OWN):
            raise EcogymError(
                f"{self.folder} holds a search. Go on with it by --resume, start again by "
                "--overwrite, or choose another name."
            )
        if self.file.exists():
            raise EcogymError(f"{self.file} exists. Choose another name, or add --overwrite.")

    def _may_write(self) -> bool:
        if self._overwrite or not self.file.exists():
            return True
        return self._ledger.is_file() and self._digest(self.file) in read_text(self._ledger).split()

    def prepare(self, *, is_new: bool) -> None:
        """Remove what a kill left half written, and to start again an earlier search as well."""
        with self._reporting():
            torn = torn_files(self.folder) + torn_files(self.file.parent, self.file.name)
            others = names_in(self.folder) - {*_OWN, _LEDGER}
            if is_new and others:
                raise EcogymError(
                    f"{self.folder} holds {min(others)}. Move it, or choose another name."
                )
            for path in torn:
                path.unlink(missing_ok=True)
            if self._overwrite:
                self._allow(self.file)
            for path in () if self._resume else (self.folder / name for name in _OWN):
                if path.is_dir():
                    shutil.rmtree(path)
                path.unlink(missing_ok=True)

    def write_scenario(self, scenario: Scenario) -> None:
        with self._reporting():
            self.summary.unlink(missing_ok=True)  # it describes an earlier winner
        scenario.save(self._copy)
        if not self._may_write():
            raise EcogymError(
                f"{self.file} was written during the search, and is left alone. "
                f"The result is in {self._copy}."
            )
        self._allow(self.file, self._copy)
        with replacing(self.file) as temporary:
            shutil.copyfile(self._copy, temporary)

    def _allow(self, *paths: Path) -> None:
        write_text(self._ledger, "".join(f"{self._digest(it)}\n" for it in paths if it.exists()))

    def _digest(self, path: Path) -> str:
        with self._reporting():
            return hashlib.sha256(path.read_bytes()).hexdigest()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            place = error.filename or self.folder
            raise EcogymError(f"Cannot use {place}: {error.strerror or error}.") from error

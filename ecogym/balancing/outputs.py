"""Where a search writes, and what it may replace."""

import shutil
from pathlib import Path

from ecogym.errors import EcogymError
from ecogym.evolution import checkpoint
from ecogym.files import PathLike, replacing
from ecogym.scenario.scenario import Scenario

_OWN = (
    checkpoint.FILE_NAME,
    "best.toml",
    "genes.png",
    "history.csv",
    "score.png",
    "summary.json",
    "tensorboard",
)


class Outputs:
    """The scenario `NAME.toml`, and beside it the search's folder, `NAME.search`."""

    def __init__(self, out: PathLike, *, resume: bool, overwrite: bool) -> None:
        self.file = Path(out)
        if self.file.suffix.lower() != ".toml" or self.file.is_dir():
            raise EcogymError(f"The output is a scenario file, such as balanced.toml, not {out}.")
        self.folder = self.file.with_suffix(".search")
        self.summary = self.folder / "summary.json"
        self._copy = self.folder / "best.toml"
        self._resume, self._overwrite = resume, overwrite
        if not (resume or overwrite):
            self._require_unused()
        if not self._may_write():
            raise EcogymError(
                f"{self.file} is not as this search left it. Move it, or add --overwrite."
            )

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
        return self._copy.is_file() and self._copy.read_bytes() == self.file.read_bytes()

    def prepare(self) -> None:
        """To start again, remove what an earlier search left, but nothing of the user's."""
        if self._resume or not (self._overwrite and self.folder.is_dir()):
            return
        others = {path.name for path in self.folder.iterdir()} - set(_OWN)
        if others:
            raise EcogymError(
                f"{self.folder} holds {min(others)}. Move it, or choose another name."
            )
        try:
            shutil.rmtree(self.folder)
        except OSError as error:
            raise EcogymError(f"Cannot clear {self.folder}: {error}.") from error

    def write_scenario(self, scenario: Scenario) -> None:
        """The copy in the folder lets a resumed search tell its own file from an edited one."""
        allowed = self._may_write()
        scenario.save(self._copy)
        self.summary.unlink(missing_ok=True)  # it describes an earlier winner
        if not allowed:
            raise EcogymError(
                f"{self.file} was written during the search, and is left alone. "
                f"The result is in {self._copy}."
            )
        with replacing(self.file) as temporary:
            shutil.copyfile(self._copy, temporary)

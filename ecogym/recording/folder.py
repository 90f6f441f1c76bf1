"""The files of a run.

Each is written under a temporary name and renamed, and `run.json` comes last. So whenever a run is
cut short, `run.json` names a state together with exactly the events that led to it.
"""

import json
import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import to_json

from ecogym.errors import EcogymError
from ecogym.recording.manifest import FORMAT_VERSION, Manifest
from ecogym.runtime.files import (
    FolderLock,
    PathLike,
    damage_reported,
    read_text,
    retrying,
    torn_files,
    write_text,
)
from ecogym.scenario.scenario import heights_beside
from ecogym.settings import describe

TABLES = ("events", "pedigree", "plant-pedigree")


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.manifest = self.path / "run.json"
        self.scenario = self.path / "scenario.toml"
        self.heights = heights_beside(self.scenario)
        self._lock: FolderLock | None = None

    def snapshot(self, index: int) -> Path:
        return self.path / "snapshots" / f"{index:06}.safetensors"

    def part(self, table: str, number: int) -> Path:
        return self.path / table / f"{number:06}.parquet"

    def latest_state(self, manifest: Manifest) -> Path:
        if manifest.has_checkpoint:
            return self.path / f"checkpoint-{manifest.parts:06}.safetensors"
        return self.snapshot(len(manifest.snapshots) - 1)

    def holds_a_run(self) -> bool:
        return os.path.isfile(self.manifest)  # noqa: PTH113, as Path.is_file may raise

    def read_manifest(self) -> Manifest:
        if not self.holds_a_run():
            raise EcogymError(f"{self.path} is not a recorded run: it has no {self.manifest.name}.")
        with damage_reported(self.manifest, "run"):
            table = json.loads(read_text(self.manifest))
            if table["format"] > FORMAT_VERSION:
                raise EcogymError(
                    f"{self.path} has run format {table['format']}, and this ecogym reads up to "
                    f"format {FORMAT_VERSION}. Upgrade ecogym to open it."
                )
            if table.pop("checksum") != _checksum_of_table(table):
                raise ValueError("its contents do not match its checksum")
            try:
                return Manifest.model_validate(table)
            except ValidationError as error:
                raise ValueError(describe(error).splitlines()[0]) from None

    def write_manifest(self, manifest: Manifest) -> None:
        table = manifest.model_dump(mode="json")
        table["checksum"] = _checksum_of_table(table)
        # Python's own encoder is slow once it indents, and this is written at every snapshot.
        write_text(self.manifest, to_json(table, indent=2).decode() + "\n")

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()

    def checksums(self, paths: Iterable[Path]) -> dict[str, int]:
        return {self.name_of(path): _checksum_of_file(path) for path in paths}

    def intact(self, path: Path, manifest: Manifest) -> Path:
        """`path`, if it is still as it was written."""
        if _checksum_of_file(path) != manifest.files.get(self.name_of(path)):
            raise EcogymError(f"{path} is damaged, or has been changed since it was recorded.")
        return path

    def sweep(self, manifest: Manifest) -> None:
        """Delete what a run that was cut short wrote after `manifest`."""
        complete = {
            self.latest_state(manifest),
            *map(self.snapshot, range(len(manifest.snapshots))),
            *(self.part(table, number) for table in TABLES for number in range(manifest.parts)),
        }
        number = "[0-9]" * 6
        numbered = [f"checkpoint-{number}.safetensors", f"snapshots/{number}.safetensors"]
        numbered += [f"{table}/{number}.parquet" for table in TABLES]
        self._delete(
            [path for it in numbered for path in self.path.glob(it) if path not in complete]
        )
        for inner in (".", "snapshots", *TABLES):
            self._delete(torn_files(self.path / inner))

    def forget_false_start(self) -> None:
        """Empty the folder of a run that was cut short before its first snapshot."""
        self._delete(torn_files(self.path, self.manifest.name))
        if self.holds_a_run() and not (manifest := self.read_manifest()).snapshots:
            self.sweep(manifest)
            for inner in ("snapshots", *TABLES):
                with suppress(OSError):
                    (self.path / inner).rmdir()
            self._delete([self.scenario, self.heights, self.manifest])

    @staticmethod
    def _delete(paths: list[Path]) -> None:
        try:
            for path in paths:
                retrying(partial(path.unlink, missing_ok=True))
        except OSError as error:
            raise EcogymError(f"Cannot delete {error.filename}: {error.strerror}.") from error

    def lock(self) -> None:
        """Keep a second recorder out."""
        self._lock = FolderLock(self.path, "is still being recorded.")

    def unlock(self) -> None:
        if self._lock is not None:
            self._lock.release()


def _checksum_of_table(table: object) -> int:
    return zlib.crc32(json.dumps(table, sort_keys=True).encode())


def _checksum_of_file(path: Path) -> int:
    try:
        with path.open("rb") as file:
            if path.suffix == ".toml":  # Git may change a text's line ends
                return zlib.crc32(read_text(path).encode())
            checksum = 0
            while block := file.read(2**20):
                checksum = zlib.crc32(block, checksum)
            return checksum
    except FileNotFoundError:
        raise EcogymError(f"{path} is missing from its run.") from None
    except OSError as error:
        raise EcogymError(f"Cannot read {path}: {error.strerror}.") from error

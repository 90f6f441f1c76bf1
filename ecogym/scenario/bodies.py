"""The settings of a species whose animals are moved by physics."""

import base64
import functools
import os
import tempfile
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from ecogym.errors import EcogymError, choose
from ecogym.runtime.files import read_arrays
from ecogym.settings import Duration, Settings, fold, fold_keys

OWN_BRAIN = "brain"
_ANY_VERSION = 2**31  # of a policy's file, which is checked when it is opened as a policy


class Physique(Settings):
    """Each gene of a body is a factor on its DNA, and varies as `neutral` does by default."""

    strength: float = Field(default=1.0, ge=0, le=100, description="factor on every motor's torque")
    work_cost: float = Field(
        default=0.015, ge=0, le=1e3, description="energy per J of work per kg of the DNA's body"
    )
    righting_time: Duration = Field(default=10.0, description="s for which one that fell lies")
    dna_size: float | None = Field(
        default=None, gt=0, le=1e3, description="the `size` at which a body is as its DNA says"
    )
    deviation: float = Field(default=0.05, ge=0, le=1, description="of the founders' genes")
    mutation: float = Field(default=0.05, ge=0, le=1, description="deviation of a mutation")
    low: float = Field(default=0.5, ge=0, le=1, description="lower bound of each gene")
    high: float = Field(default=2.0, ge=1, le=100, description="upper bound")


class GaitFile(Settings):
    """A policy's file, held whole, so that a save or a recording needs no other."""

    name: str
    content: str = Field(repr=False, description="in Base64")

    @classmethod
    def read(cls, path: Path) -> Self:
        path = path / "policy.safetensors" if path.is_dir() else path
        name = read_arrays(path, "policy", _ANY_VERSION)[0].get("name", path.stem)
        return cls(name=str(name), content=base64.b64encode(path.read_bytes()).decode())

    @model_validator(mode="after")
    def _decodes(self) -> Self:
        base64.b64decode(self.content, validate=True)
        return self

    def write(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.content))


def _is_path(value: object, folder: Path = Path()) -> bool:
    """Text is one if it has a suffix or a folder, or names something there that is not shipped."""
    from ecogym.anatomy.dna import PRESETS

    if not isinstance(value, str):
        return isinstance(value, os.PathLike)
    if not (text := value.strip()) or "\n" in text:
        return False
    if any(mark in text for mark in "./\\"):
        return True
    if not os.path.exists(folder / text):  # noqa: PTH110, as `Path` raises for too long a name
        return False
    policies = resources.files("ecogym.shipped_policies").iterdir()
    return fold(text) not in {OWN_BRAIN, *PRESETS, *(Path(it.name).stem for it in policies)}


def anchored(species: Any, folder: Path) -> Any:
    """A species' table from a file, with its paths made relative to that file's folder."""
    if not isinstance(species := fold_keys(species), dict):
        return species
    paths = (key for key in ("body", "gait") if _is_path(species.get(key), folder))
    return species | {key: folder / species[key].strip() for key in paths}


def _as_body(given: Any) -> str | None:
    """A preset keeps its name, and anything else becomes its DNA text."""
    if given is None or given is False:
        return None
    is_constant = isinstance(given, str) and "\n" in given.strip()
    return (_remembered_body if is_constant else _body_text)(given)


def _body_text(given: Any) -> str:
    from ecogym.anatomy.dna import PRESETS, file_text, load_genome

    if not (genome := load_genome(given)).joints:
        raise EcogymError("This body has no joint, and so could never move.")
    return str(fold(given)) if fold(given) in PRESETS else file_text(genome)


_remembered_body = functools.lru_cache(maxsize=16)(_body_text)


def _as_gait(given: Any) -> Any:
    if given is False:
        return None
    if isinstance(given, str) and not _is_path(given):
        return fold(given)
    if isinstance(given, str | os.PathLike):
        return GaitFile.read(Path(given))
    if hasattr(given, "layout") and hasattr(given, "save"):
        with tempfile.TemporaryDirectory(prefix="ecogym-") as folder:
            given.save(path := Path(folder) / "gait.safetensors")
            return GaitFile.read(path)
    if isinstance(given, dict):
        return GaitFile.parse(given, "its file")
    if given is None or isinstance(given, GaitFile):
        return given
    raise EcogymError(
        f'A gait is "{OWN_BRAIN}", or a trained policy, its name or its path, not {given!r:.60}.'
    )


BodySetting: TypeAlias = Annotated[str | None, BeforeValidator(_as_body)]
GaitSetting: TypeAlias = Annotated[str | GaitFile | None, BeforeValidator(_as_gait)]
EngineSetting: TypeAlias = Annotated[
    Literal["pybullet", "mujoco"],
    BeforeValidator(lambda name: choose("engine", name, ("pybullet", "mujoco"))),
]

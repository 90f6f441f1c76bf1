"""A learner's weights and optimiser state in one safetensors file, without RLlib's pickles."""

from pathlib import Path
from typing import Any, NamedTuple

from ecogym.runtime.files import damage_reported, read_arrays, write_arrays
from ecogym.training.tensors import CHECKPOINT_FILE, packed, unpacked

FILE_VERSION = 1
_KIND = "checkpoint of RLlib"


class Position(NamedTuple):
    """How far a run has come."""

    steps: int = 0
    worlds: int = 0  # how many of its seed's training worlds it has used
    stage: int = 0  # of its curriculum


def save(folder: Path, learner: Any, position: Position) -> None:
    arrays: dict[str, Any] = {}
    state = packed({name: part.state_dict() for name, part in _parts(learner).items()}, arrays)
    header = {"position": position._asdict(), "state": state}
    write_arrays(folder / CHECKPOINT_FILE, _KIND, FILE_VERSION, header, arrays)


def position_in(folder: Path) -> Position:
    path = folder / CHECKPOINT_FILE
    if not path.exists():
        return Position()
    with damage_reported(path, _KIND):
        return Position(**read_arrays(path, _KIND, FILE_VERSION)[0]["position"])


def restore(folder: Path, learner: Any) -> None:
    path = folder / CHECKPOINT_FILE
    header, arrays = read_arrays(path, _KIND, FILE_VERSION)
    with damage_reported(path, _KIND):
        state = unpacked(header["state"], arrays)
        try:
            for name, part in _parts(learner).items():
                part.load_state_dict(state[name])
        except (RuntimeError, KeyError) as error:
            raise ValueError("its networks are not those that the recipe describes") from error


def _parts(learner: Any) -> dict[str, Any]:
    parts = dict(learner.module.items())
    return parts | {f"{name}/optimiser": learner.get_optimizer(name) for name in parts}

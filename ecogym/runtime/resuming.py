"""Whether a training run or a search may begin in a folder, or go on from what it holds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ecogym.errors import EcogymError
from ecogym.runtime.files import claim_folder
from ecogym.values import differences


def require_unused(folder: Path, what: str, *, resume: bool) -> None:
    """Refuse to begin a new `what`, such as "search", in a folder that holds anything.

    `resume` says that the user asked to go on, and that the folder has nothing to go on from.
    """
    if resume:
        claim_folder(folder, f"It holds no {what} to resume. Choose another folder.")
    else:
        claim_folder(folder, f"Choose another folder, or go on with this {what} by --resume.")


def require_same_settings(
    folder: Path, stored: Mapping[str, Any], asked: Mapping[str, Any]
) -> None:
    """Refuse to go on in `folder` with other settings than it began with, and name them."""
    if changes := [_in_words(*it) for it in differences(stored, asked)]:
        raise EcogymError(f"Cannot resume {folder} with other settings: {'; '.join(changes)}.")


def _in_words(keys: tuple[str, ...], before: object, now: object) -> str:
    is_brief = len(f"{before!r}{now!r}") < 80
    return ".".join(keys) + (f" was {before!r} and is {now!r}" if is_brief else " differs")

"""The worlds in which a task is scored. They are the same for everyone."""

from collections.abc import Iterable

from ecogym.errors import EcogymError
from ecogym.evaluation.conditions import WHOLE_SUITE
from ecogym.seeds import evaluation_seed
from ecogym.suite import SUITE
from ecogym.tasks.suite.task import Task, task_of

USUAL_WORLDS = 256


def tasks_among(ids: Iterable[str | None]) -> list[Task]:
    """Each task once, of places as `id_among` gives them."""
    named = (it for place in ids for it in SUITE if place in (it, WHOLE_SUITE))
    return [task_of(it) for it in dict.fromkeys(named)]


def setting_of(task: Task, seed: int) -> str:
    """Evaluation worlds take the task's `held_out` settings in turn, by their own numbers."""
    return list(task.held_out)[(seed - evaluation_seed(0)) % len(task.held_out)]


def require_unchanged(place: str, **arguments: object) -> None:
    """Refuse those of `arguments` that are not None."""
    if given := [name for name, value in arguments.items() if value is not None]:
        what = "the suite" if place == WHOLE_SUITE else place
        raise EcogymError(
            f"{' and '.join(given)} would change {what}, whose worlds are fixed so that scores "
            f"can be compared. Leave {'them' if len(given) > 1 else 'it'} out."
        )

"""Names that tell the places, policies and comparisons of a report apart."""

import itertools
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from ecogym.scenario.scenario import Scenario

MOST_DIFFERENCES = 2


def unused(label: str, taken: Container[str], joiner: str = "#") -> str:
    """`label`, numbered if it is among `taken`."""
    numbered = (f"{label}{joiner}{number}" for number in itertools.count(2))
    return next(it for it in itertools.chain([label], numbered) if it not in taken)


def custom_label(place: int, scenarios: Mapping[int, Scenario]) -> str:
    """For a scenario without a name: its number, and how it differs from the others.

    `scenarios` are all that are compared, by their numbers in the user's list.
    """
    if len(scenarios) == 1:
        return "a custom scenario"
    tables = {it: dict(_flat(scenarios[it].model_dump(mode="json"))) for it in scenarios}
    own = tables[place]
    differences = [
        f"{key} {_brief(value)}"
        for key, value in own.items()
        if key != "description" and any(it.get(key, value) != value for it in tables.values())
    ]
    shown = differences[:MOST_DIFFERENCES] + ["..."] * (len(differences) > MOST_DIFFERENCES)
    return f"custom scenario {place}" + (f" ({', '.join(shown)})" if shown else "")


def _flat(table: Mapping[str, Any], keys: Sequence[str] = ()) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flat(value, (*keys, key))
        else:
            yield ".".join((*keys, key)), value


def _brief(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)

"""The calls that an animal hears."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ecogym.errors import EcogymError, whole_number
from ecogym.jit.decorators import inlined, kernel
from ecogym.sensors.base import ConfiguredSensor, bearing
from ecogym.sensors.writing import write_direction
from ecogym.world.codes import HALF_DISTANCE
from ecogym.world.land.ground import length
from ecogym.world.records import Table
from ecogym.world.state import Animal, Site, settings_of

if TYPE_CHECKING:
    from ecogym.world.mechanisms.calls import Heard
    from ecogym.world.store import Store

MOST_SYMBOLS = 8


class Calls(ConfiguredSensor):
    """The last call that an animal heard from its own kind, and the last from another.

    It also gives the animal a voice. Under priority actions each choice can come with a symbol, as
    in `"flee call_1"`, and one that has heard its kin can flee from the caller's threat,
    though it perceives none itself. Under steering there is a control for each symbol, and the
    highest above 0.5 is said. Without `[calls]`, nothing is said or heard.

    `kin_call_heard` falls from 1 to 0 while the call lasts. `kin_call_ahead`, `_left` and
    `_distance` say where it came from, and `kin_call_1` and so on are a flag for each symbol.
    `stranger_call` has the same.

    Args:
        symbols: How many it can tell apart, from 1 to 8.
        speaks: With False it only listens, and gains no action.

    Example:
        >>> heard = ["classic", ecogym.sensors.Calls()]
        >>> env = ecogym.make("RabbitPriority-v0", scenario="savanna", observation=heard)
        >>> env.layout.actions[4:7]
        ('flee', 'wander call_1', 'food call_1')
    """

    def __init__(self, symbols: int = 2, speaks: bool = True) -> None:
        self.symbols = whole_number("symbols", symbols, 1, MOST_SYMBOLS)
        if not isinstance(speaks, bool):
            raise EcogymError(f"speaks must be True or False, not {speaks!r}.")
        self.speaks, self.name = speaks, f"Calls({self.symbols})"
        numbers = range(1, self.symbols + 1)
        self.names = tuple(
            name
            for it in ("kin_call", "stranger_call")
            for name in (f"{it}_heard", *bearing(it), *(f"{it}_{n}" for n in numbers))
        )

    def _write(self, worlds: Store, rows: Table, out: Table, at: int) -> None:
        if calls := worlds.calls:
            sites, voices = worlds.tables.sites, (calls.voices, calls.rules)
            _observe(sites, worlds.animals, *voices, self.symbols, rows, out, at)
        else:
            out[:, at : at + len(self.names)] = [it.endswith("distance") for it in self.names]


@kernel
def _observe(
    sites: Table,
    animals: Table,
    voices: Table,
    rules: Table,
    symbols: int,
    rows: Table,
    out: Table,
    at: int,
) -> None:
    capacity = len(animals) // len(sites)
    for slot in range(len(rows)):
        number, animal, voice = rows[slot] // capacity, animals[rows[slot]], voices[rows[slot]]
        site, lasts = sites[number], settings_of(rules, number).lasts
        _write_call(out[slot], at, site, animal, voice.kin, lasts, symbols)
        _write_call(out[slot], at + 4 + symbols, site, animal, voice.stranger, lasts, symbols)


@inlined
def _write_call(
    out: Table, at: int, site: Site, animal: Animal, heard: Heard, lasts: float, symbols: int
) -> None:
    for column in range(at, at + 4 + symbols):
        out[column] = 0.0
    out[at + 3] = 1.0
    if site.time >= heard.fades_at:
        return
    x, y = heard.x - animal.x, heard.y - animal.y
    out[at] = min((heard.fades_at - site.time) / lasts, 1.0)
    write_direction(out, at + 1, animal, x, y)
    out[at + 3] = length(x, y) / (length(x, y) + HALF_DISTANCE)
    if 1 <= heard.symbol <= symbols:  # one that it does not know has no flag
        wrong_by = 1 + int(heard.slip * (symbols - 1)) if heard.slip >= 0 else 0
        out[at + 4 + (heard.symbol - 1 + wrong_by) % symbols] = 1.0

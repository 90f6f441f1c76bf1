"""One tick of many worlds: the core's phases, and where mechanisms enter between them."""

import numpy as np

from ecogym.runtime.threads import in_parallel
from ecogym.world.phases import ACTING, PERCEIVING, WHOLE_TICK, Phase, run_phases
from ecogym.world.records import Table
from ecogym.world.store import Store


def tick(worlds: Store, numbers: Table, rows: int) -> None:
    """Advance the worlds `numbers`. Threads share out the worlds, or else their `rows`."""
    plugins, parts = worlds.plugins, worlds.parts_for(rows)
    if not plugins and parts <= len(numbers):
        _run(worlds, numbers, WHOLE_TICK, parts)
        return
    _run(worlds, numbers, Phase.CLOCK)
    for plugin in plugins:
        plugin.before_tick(worlds, numbers)
    if worlds.bodies or worlds.effort:
        _run(worlds, numbers, Phase.MOVE, parts)  # animals go where they would
        for plugin in plugins:
            plugin.restrain(worlds, numbers)  # and get as far as they can
        _run(worlds, numbers, Phase.BURN, parts)
    else:
        _run(worlds, numbers, ACTING, parts)  # animals move, and burn energy and water
    for plugin in plugins:
        plugin.after_moving(worlds, numbers)
    _run(worlds, numbers, Phase.SETTLE)  # they eat, drink, mate, give birth and die; plants spread
    for plugin in plugins:
        plugin.after_settling(worlds, numbers)
    for plugin in plugins:
        plugin.on_birth(worlds, numbers)
    for plugin in plugins:
        plugin.after_tick(worlds, numbers)
    _sense(worlds, numbers, parts)


def refresh(worlds: Store, numbers: Table, thread: int = 0) -> None:
    """Let the animals perceive what was changed from outside."""
    for plugin in worlds.plugins:
        plugin.before_refresh(worlds, numbers)
    _sense(worlds, numbers, 1, thread)


def _sense(worlds: Store, numbers: Table, parts: int, thread: int = 0) -> None:
    if parts == 1:
        run_phases(worlds.tables, worlds.scratch[thread], numbers, PERCEIVING, 0, 1)
    else:
        _run(worlds, numbers, Phase.INDEX)
        _run(worlds, numbers, Phase.SENSE, parts)
    for plugin in worlds.plugins:
        plugin.after_sensing(worlds, numbers)


def _run(worlds: Store, numbers: Table, phases: int, parts: int = 1) -> None:
    tables, scratch, bits = worlds.tables, worlds.scratch, int(phases)
    if parts == 1:
        run_phases(tables, scratch[0], numbers, bits, 0, 1)
    elif parts <= len(numbers):
        shares = np.array_split(numbers, parts)
        in_parallel(lambda it: run_phases(tables, scratch[it], shares[it], bits, 0, 1), parts)
    else:
        in_parallel(lambda it: run_phases(tables, scratch[it], numbers, bits, it, parts), parts)

"""The live 3D viewer. It needs the `viewer` extra."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ecogym.errors import require_extra

if TYPE_CHECKING:
    from ecogym.deciders.loading import PolicyLike
    from ecogym.deciders.roster import Deciders
    from ecogym.sensors.base import Sensor
    from ecogym.viewer.opening import Source
    from ecogym.world.mechanisms.base import Mechanism

__all__ = ["view"]


def view(
    source: Source = "meadow",
    *,
    port: int | None = None,
    paused: bool = False,
    detail: str = "usual",
    seed: int | None = None,
    deciders: Mapping[str, Deciders] | None = None,
    policy: PolicyLike | None = None,
    options: Mapping[str, Any] | None = None,
    mechanisms: Iterable[Mechanism] | None = None,
    sensors: Iterable[Sensor] | None = None,
) -> None:
    """Print the address of a page on this machine that shows `source`, and serve it until Ctrl+C.

    Args:
        source: A scenario, a simulation, a recorded run's folder, a policy, a creature, or an
            environment's id. An id of the suite, or a policy for one, opens its task's scenario.
        port: By default 8080, or the next that is free.
        paused: Whether to wait for Play.
        detail: `low` for a machine without a graphics card, `usual` or `high`.
        seed: Of the world or the episode.
        deciders: For some species a policy or a mix of them, as for `Simulation`.
        policy: What acts in an environment.
        options: That environment's options, as for `ecogym.make`.
        mechanisms: Rules of your own.
        sensors: Those of your own that a saved policy needs.

    Example:
        >>> from ecogym.viewer import view
        >>> view("glade", deciders={"rabbit": "rabbit-priority"})
        http://127.0.0.1:...
    """
    require_extra("viewer", "viser")
    from ecogym.viewer.opening import open_show
    from ecogym.viewer.server import Viewer

    show = open_show(
        source,
        seed=seed,
        deciders=deciders,
        policy=policy,
        options=options,
        mechanisms=mechanisms,
        sensors=sensors,
    )
    with Viewer(show, port, not paused, detail) as viewer, contextlib.suppress(KeyboardInterrupt):
        print(viewer.url, flush=True)
        if show.notice:
            print(show.notice, file=sys.stderr)
        print("Open that address in a browser. Ctrl+C stops the viewer.", file=sys.stderr)
        viewer.run()

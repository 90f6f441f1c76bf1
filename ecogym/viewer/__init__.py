"""The live 3D viewer. It needs the `viewer` extra."""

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
    source: "Source" = "meadow",
    *,
    port: int | None = None,
    paused: bool = False,
    detail: str = "usual",
    seed: int | None = None,
    deciders: "Mapping[str, Deciders] | None" = None,
    policy: "PolicyLike | None" = None,
    options: Mapping[str, Any] | None = None,
    mechanisms: "Iterable[Mechanism] | None" = None,
    sensors: "Iterable[Sensor] | None" = None,
) -> None:
    """Print the address of a page on this machine that shows `source`, and serve it until Ctrl+C.

    `source` is a scenario, a simulation, a recorded run's folder, a policy, a creature, or an
    environment's id, in which `policy` then acts. `options` are those of the environment.
    `mechanisms` are rules of your own, and `sensors` those that a saved policy needs.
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

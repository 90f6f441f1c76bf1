"""The frames of a world as it runs: from above, or near one animal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ecogym.errors import whole_number
from ecogym.rendering.animation import Frame, require_film_name, save_film
from ecogym.runtime.files import PathLike
from ecogym.runtime.progress import progress as reporting

if TYPE_CHECKING:
    from ecogym.simulation.simulation import Simulation

FROM_ABOVE, CLOSE_UP = (720, 10), (480, 15)  # the usual width, and frames a second


def write(
    simulation: Simulation,
    path: PathLike,
    ticks: int,
    follow: int | None,
    size: int | None,
    fps: int | None,
    every: int,
    progress: bool,
) -> None:
    """See `Simulation.film`."""
    require_film_name(path)
    usual_size, usual_fps = FROM_ABOVE if follow is None else CLOSE_UP
    size = whole_number("size", usual_size if size is None else size, 64, 4096)
    fps = whole_number("fps", usual_fps if fps is None else fps, 1, 120)
    every = whole_number("every", every, 1)
    if follow is None:
        frames = frames_of(simulation, ticks, size, every, progress=progress)
    else:
        frames = close_ups(simulation, follow, ticks, size, fps / every, progress=progress)
    save_film(path, frames, fps)


def frames_of(
    simulation: Simulation, ticks: int, size: int, every: int = 1, *, progress: bool = False
) -> Iterator[Frame]:
    """Run a world for `ticks`. The first frame is from before them, and the last from after."""
    yield simulation.render(size)
    with reporting("Filming", ticks, show=progress) as report:
        for done in range(1, ticks + 1):
            simulation.step()
            if done % every == 0 or done == ticks:
                yield simulation.render(size)
            report(done)


def close_ups(
    simulation: Simulation, id: int, ticks: int, size: int, rate: float, *, progress: bool = False
) -> Iterator[Frame]:
    """As `frames_of`, near one animal, with `rate` frames for each simulated second."""
    from ecogym.creatures.embodied.closeup import CloseUp

    camera = CloseUp(simulation.engine.worlds, simulation.engine.row_of(id), size)
    yield camera.frame()
    each = rate * simulation.scenario.tick  # frames in a tick
    with reporting("Filming", ticks, show=progress) as report:
        for done in range(ticks):
            simulation.step()
            for frame in range(int(done * each + 1e-6), int((done + 1) * each + 1e-6)):
                yield camera.frame(min((frame + 1) / each - done, 1))
            report(done + 1)

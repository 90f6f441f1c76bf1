"""The frames of a policy's episode in one held-out world of a task."""

from collections.abc import Iterator

from ecogym.deciders.policy import Policy
from ecogym.evaluation.suite.held_out import setting_of
from ecogym.rendering.animation import Frame
from ecogym.rendering.tracks import Tracks
from ecogym.runtime.progress import progress as reporting
from ecogym.seeds import evaluation_seed
from ecogym.tasks.suite.playing import steps_in
from ecogym.tasks.suite.task import Task


def task_frames(
    task: Task, policy: Policy, world: int, seconds: float, size: int, every: int, progress: bool
) -> Iterator[Frame]:
    """`world` is a held-out world's number or its seed. The last frame is from after `seconds`."""
    seed = world if world >= evaluation_seed(0) else evaluation_seed(world)
    ticks = max(task.scenario.ticks_in(min(seconds, task.scenario.duration)), 1)
    steps = steps_in(task, policy, [seed], task.ranges_in(setting_of(task, seed)))
    tracks = Tracks(task.species)
    with reporting("Filming", ticks, show=progress) as report:
        for done, (seats, _) in zip(range(ticks + 1), steps, strict=False):
            tracks.follow(seats.worlds, seats.ids[0])
            if done % every == 0 or done == ticks:
                yield tracks.draw(seats.worlds, size)
            report(done)

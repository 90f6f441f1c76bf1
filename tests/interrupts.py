"""Ctrl-C at random moments. As a program, it tries so many in each of three kinds of world."""

import contextlib
import copy
import random
import signal
import sys
import tempfile
import time
from pathlib import Path


@contextlib.contextmanager
def interrupting():
    """Gives a function that calls another, and sends a SIGINT so many seconds into the call."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    alarm = signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))

    def call(function, delay):
        """Whether the function was cut off from returning."""
        returned = False
        try:
            signal.setitimer(signal.ITIMER_REAL, delay)
            function()
            returned = True
            for _ in range(30_000):  # one long sleep would miss a signal that came as it began
                time.sleep(0.001)
        except KeyboardInterrupt:
            return not returned
        raise AssertionError("The interrupt was lost.")

    try:
        yield call
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, alarm)
        signal.signal(signal.SIGINT, usual)


def interrupt_simulation(interrupt, scenario, times, path):
    import ecogym

    world, control = (ecogym.Simulation(scenario, seed=1) for _ in range(2))
    world.run(30), control.run(30)
    for _ in range(times):
        assert interrupt(lambda: world.run("2h"), random.uniform(1e-5, 0.01))
        world.save(path)
        loaded = ecogym.Simulation.load(path)
        while control.time < world.time:
            control.step()
        for each in (world, loaded, control):
            each.step()
        assert world.digest() == loaded.digest() == control.digest()


def interrupt_vector_env(interrupt, times):
    import numpy as np
    from gymnasium.utils.env_checker import data_equivalence

    import ecogym

    envs, control = (
        ecogym.make_vec("RabbitPriority-v0", 16, arena="wild", max_episode_steps=30)
        for _ in range(2)
    )
    actions = np.arange(16) % envs.single_action_space.n
    for each in (envs, control):
        each.reset(seed=1), each.step(actions)

    def run():
        while True:
            envs.step(actions)

    for _ in range(times):
        assert interrupt(run, random.uniform(1e-5, 0.01))
        copied = copy.deepcopy(envs)
        for _ in range(100_000):
            if np.array_equal(control.arenas.episodes, envs.arenas.episodes):
                break
            control.step(actions)
        expected = control.step(actions)
        assert all(data_equivalence(it.step(actions), expected, True) for it in (envs, copied))


if __name__ == "__main__":
    count = int(sys.argv[1])
    with interrupting() as send, tempfile.TemporaryDirectory() as folder:
        for name in ("meadow", "valley"):
            interrupt_simulation(send, name, count, Path(folder, "world"))
        interrupt_vector_env(send, count)
    print(3 * count)

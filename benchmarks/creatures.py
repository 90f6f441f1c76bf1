"""The speed of creatures' lives: against bare PyBullet, under MuJoCo, and on two workers.

python benchmarks/creatures.py    # about two minutes; needs two idle cores
"""

import os
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ecogym.anatomy.body import develop
from ecogym.creatures import CreatureSearch, Genome, load_genome
from ecogym.creatures.brain import grow_brain, think
from ecogym.creatures.engines.pybullet import Physics
from ecogym.creatures.life import run_life
from ecogym.creatures.mutation import BodyLimits
from ecogym.creatures.physics import STEPS_PER_SECOND
from ecogym.creatures.variation import founder
from ecogym.evolution.selection import Scores
from ecogym.runtime.jobs import Mapper, job_pool

SECONDS = 10.0
PAPERS_LIVES_AN_HOUR = 303_000  # 300 creatures for 50 generations in 2:58, on one Core i5 2500 core


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def bare_life(physics: Physics, genome: Genome, commands: Sequence[list[float]]) -> list[float]:
    """Build the body, then only send ready-made motor speeds and step. Nothing is sensed."""
    physics.build(develop(genome))
    bullet, client = physics.bullet, physics.client
    creature, joints, torques = physics.creature, physics.joints, physics.torques
    for speeds in commands:
        bullet.setJointMotorControlArray(
            creature,
            joints,
            bullet.VELOCITY_CONTROL,
            targetVelocities=speeds,
            forces=torques,
            physicsClientId=client,
        )
        bullet.stepSimulation(client)
        bullet.stepSimulation(client)
    return list(physics.frame())


def against_bare(genomes: Sequence[Genome], repeats: int) -> tuple[float, float, float]:
    """Lives an hour under PyBullet, in a bare replay of their commands, and under MuJoCo."""
    physics, seconds = Physics(), np.zeros(3)
    for genome in genomes:
        life = run_life(genome, SECONDS, STEPS_PER_SECOND, "pybullet")
        brain, commands = grow_brain(genome, life.body), np.zeros_like(life.angles[1:])
        for tick, speeds in enumerate(commands):
            think(*brain, life.frames, tick, speeds)
        replay = partial(bare_life, physics, genome, commands.tolist())
        assert replay() == life.frames[-1].tolist(), "the two loops must make the same motion"
        assert life.work > 0, "the body must have moved"
        lived = partial(run_life, genome, SECONDS, STEPS_PER_SECOND)
        works = partial(lived, "pybullet"), replay, partial(lived, "mujoco")
        seconds += np.median([[timed(it) for it in works] for _ in range(repeats)], axis=0)
    whole, bare, mujoco = 3600 * len(genomes) / seconds
    return whole, bare, mujoco


def scoring(genomes: Sequence[Genome], repeats: int) -> list[float]:
    """Creatures an hour under PyBullet on one worker and on two, and under MuJoCo on one."""
    scores: dict[str, list[Scores]] = {"pybullet": [], "mujoco": []}

    def generation(mapper: Mapper, engine: str, members: Sequence[Genome] = genomes) -> None:
        scores[engine].append(CreatureSearch(engine=engine).score(members, 0, mapper))

    with job_pool(1) as one, job_pool(2) as two:
        generation(two, "pybullet", genomes[:60])  # starts the workers
        cases = (one, "pybullet"), (two, "pybullet"), (one, "mujoco")
        rounds = [[timed(partial(generation, *it)) for it in cases] for _ in range(repeats)]
    _, first, *others = scores["pybullet"]
    assert first.max() > 0 < scores["mujoco"][0].max(), "some creature must have travelled"
    assert all(np.array_equal(first, other) for other in others), "workers must agree"
    return [3600 * len(genomes) / statistics.median(t) for t in zip(*rounds, strict=True)]


def main() -> None:
    rng, block = np.random.default_rng(0), load_genome("block")
    founders = [founder(block, 6, BodyLimits(), rng) for _ in range(300)]
    small = [founder(block, 0, BodyLimits(max_parts=2), rng) for _ in range(10)]
    print("| Body | Lives an hour under PyBullet | Against bare | MuJoCo against PyBullet |")
    print("|---|---|---|---|")
    cases = {"two boxes": small, "20 founders": founders[:20]}
    for name in ("hopper", "worm", "quadruped"):
        cases[name] = [load_genome(name)]
    for name, genomes in cases.items():
        rate, bare, mujoco = against_bare(genomes, repeats=3 if len(genomes) > 1 else 11)
        print(f"| {name} | {rate:,.0f} | {rate / bare:.2f} × | {mujoco / rate:.2f} × |", flush=True)
    alone, paired, mujoco = scoring(founders, repeats=9)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    print(f"\nScoring a first generation of {len(founders)}, with {cores} cores to use:")
    print(f"one worker   {alone:,.0f} creatures an hour (GALAPACOS: {PAPERS_LIVES_AN_HOUR:,})")
    print(f"two workers  {paired:,.0f} creatures an hour, {paired / alone:.2f} × one")
    print(f"MuJoCo, one  {mujoco:,.0f} creatures an hour, {mujoco / alone:.2f} × PyBullet")


if __name__ == "__main__":
    main()

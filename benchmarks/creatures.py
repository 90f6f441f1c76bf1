"""The speed of creatures' lives: against bare PyBullet, and on two workers against one.

python benchmarks/creatures.py    # under a minute; needs two idle cores
"""

import os
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ecogym.creatures import CreatureSearch, Genome, load_genome
from ecogym.creatures.body import develop
from ecogym.creatures.brain import grow_brain, think
from ecogym.creatures.life import run_life
from ecogym.creatures.mutation import BodyLimits
from ecogym.creatures.physics import STEPS_PER_SECOND, Physics
from ecogym.creatures.variation import founder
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
    return physics.frame()


def against_bare(genomes: Sequence[Genome], repeats: int) -> tuple[float, float]:
    """The ratio of speeds, and lives an hour. The bare loop replays each brain's own commands."""
    physics, whole, bare = Physics(), 0.0, 0.0
    for genome in genomes:
        life = run_life(genome, SECONDS, STEPS_PER_SECOND)
        brain, commands = grow_brain(genome, life.body), np.zeros_like(life.angles[1:])
        for tick, speeds in enumerate(commands):
            think(*brain, life.frames, tick, speeds)
        replay = partial(bare_life, physics, genome, commands.tolist())
        assert replay() == life.frames[-1].tolist(), "the two loops must make the same motion"
        assert life.work > 0, "the body must have moved"
        lived = partial(run_life, genome, SECONDS, STEPS_PER_SECOND)
        pairs = [(timed(lived), timed(replay)) for _ in range(repeats)]
        whole += statistics.median(pair[0] for pair in pairs)
        bare += statistics.median(pair[1] for pair in pairs)
    return bare / whole, 3600 * len(genomes) / whole


def against_one_worker(genomes: Sequence[Genome], repeats: int) -> tuple[float, float]:
    """Lives an hour on one worker and on two, when a generation is scored."""
    scores = []

    def generation(mapper: Mapper, members: Sequence[Genome] = genomes) -> None:
        scores.append(CreatureSearch(retrial_rates=()).score(members, 0, mapper))

    with job_pool(1) as one, job_pool(2) as two:
        generation(two, genomes[:60])  # starts the workers
        rounds = [[timed(partial(generation, m)) for m in (one, two)] for _ in range(repeats)]
    assert scores[1].max() > 0, "some creature must have travelled"
    assert all(np.array_equal(scores[1], other) for other in scores[2:]), "workers must agree"
    alone, paired = (3600 * len(genomes) / statistics.median(t) for t in zip(*rounds, strict=True))
    return alone, paired


def main() -> None:
    rng, block = np.random.default_rng(0), load_genome("block")
    founders = [founder(block, 6, BodyLimits(), rng) for _ in range(300)]
    small = [founder(block, 0, BodyLimits(max_parts=2), rng) for _ in range(10)]
    print("| Body | Speed against bare PyBullet | 10 s lives an hour |\n| --- | --- | --- |")
    cases = {"two boxes": small, "20 founders": founders[:20]}
    for name in ("hopper", "worm", "quadruped"):
        cases[name] = [load_genome(name)]
    for name, genomes in cases.items():
        ratio, rate = against_bare(genomes, repeats=3 if len(genomes) > 1 else 11)
        print(f"| {name} | {ratio:.2f} × | {rate:,.0f} |", flush=True)
    alone, paired = against_one_worker(founders, repeats=3)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    print(f"\nScoring a first generation of {len(founders)}, with {cores} cores to use:")
    print(f"one worker   {alone:,.0f} creatures an hour (GALAPACOS: {PAPERS_LIVES_AN_HOUR:,})")
    print(f"two workers  {paired:,.0f} creatures an hour, {paired / alone:.2f} × one")


if __name__ == "__main__":
    main()

"""How well an evolved creature steers on fresh courses, and without its senses of the target."""

import argparse

import numpy as np
from experiments import shown

from ecogym.creatures import Genome, live, load_genome
from ecogym.creatures.fitness import targets
from ecogym.creatures.physics import EXTRAS
from ecogym.creatures.targets import courses
from ecogym.evaluation.estimates import estimate


def blinded(genome: Genome) -> Genome:
    eyes = {it.id for it in genome.neurons if it.sense != "body"}
    return genome._replace(connections=tuple(it for it in genome.connections if it.sid not in eyes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("body", nargs="?", default="steerer", help="a preset or a DNA file")
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    genome, fresh = load_genome(options.body), courses(24, options.seconds, seed=2)
    for engine in EXTRAS:
        for label, it in {"as evolved": genome, "blinded": blinded(genome)}.items():
            lives = (live(it, options.seconds, engine=engine, targets=course) for course in fresh)
            scores = np.array([[targets(life) for life in lives]])
            print(f"{engine:10}{label:12}{shown(estimate(scores))}")


if __name__ == "__main__":
    main()

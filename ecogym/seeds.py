"""Which seeds belong to whom, so that no evaluation meets a world that training has seen.

Seeds below 2**40 are the user's own. Evaluation counts up from 2**40. Each training run has a
block of 2**20 seeds above 2**52, one for each of its parallel worlds.
"""

import numpy as np

from ecogym.errors import whole_number

MAX_SEED = 2**62
MAX_RUN_SEED = 2**32 - 1
WORLDS_PER_RUN = 2**20
_FIRST_EVALUATION_SEED = 2**40
_FIRST_TRAINING_SEED = 2**52


def evaluation_seed(index: int) -> int:
    """The seed of evaluation world number `index`."""
    return _FIRST_EVALUATION_SEED + whole_number("An evaluation world's number", index, 0, 2**40)


def training_seed(run_seed: int, world: int = 0) -> int:
    """The seed of one parallel world of the training run that was given `run_seed`."""
    run_seed = whole_number("The training seed", run_seed, 0, MAX_RUN_SEED)
    world = whole_number("A training world's number", world, 0, WORLDS_PER_RUN - 1)
    return _FIRST_TRAINING_SEED + run_seed * WORLDS_PER_RUN + world


def episode_seed(seed: int, episode: int) -> int:
    """The seed of an ecosystem's world, so many resets after it was given `seed`."""
    return int(np.random.default_rng([seed, episode]).integers(2**61, 2**62)) if episode else seed

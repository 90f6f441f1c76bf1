# The public names. lazy_loader reads this file at run time.

import ecogym.runtime.cluster

from .recipe import Recipe as Recipe
from .rllib.curriculum import curriculum_callback as curriculum_callback
from .rllib.envs import configure_rllib as configure_rllib
from .rllib.modules import NormalisingPPOModule as NormalisingPPOModule
from .run import train as train
from .sb3.callbacks import CurriculumCallback as CurriculumCallback
from .sb3.callbacks import EpisodeStatisticsCallback as EpisodeStatisticsCallback

ray_running = ecogym.runtime.cluster.ray_running  # lazy_loader refuses `from` another package

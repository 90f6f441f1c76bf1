"""Training with Stable-Baselines3 and RLlib. Each name needs only its own trainer's extra."""

from typing import TYPE_CHECKING

from ecogym.lazy import lazily

if TYPE_CHECKING:
    from ecogym.runtime.cluster import ray_running
    from ecogym.training.recipe import Recipe
    from ecogym.training.rllib_curriculum import curriculum_callback
    from ecogym.training.rllib_envs import configure_rllib
    from ecogym.training.rllib_modules import NormalisingPPOModule
    from ecogym.training.run import train
    from ecogym.training.sb3 import CurriculumCallback
else:
    __getattr__ = lazily(
        __name__,
        {
            "train": "training.run",
            "Recipe": "training.recipe",
            "CurriculumCallback": "training.sb3",
            "configure_rllib": "training.rllib_envs",
            "curriculum_callback": "training.rllib_curriculum",
            "NormalisingPPOModule": "training.rllib_modules",
            "ray_running": "cluster",
        },
    )

__all__ = [
    "CurriculumCallback",
    "NormalisingPPOModule",
    "Recipe",
    "configure_rllib",
    "curriculum_callback",
    "ray_running",
    "train",
]

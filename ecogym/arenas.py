"""Release 0.1.0's name for `ecogym.tasks`, which pickles such as RLlib's checkpoints hold."""

import sys

from ecogym.tasks import arena, curriculum

sys.modules[f"{__name__}.arena"] = arena
sys.modules[f"{__name__}.curriculum"] = curriculum

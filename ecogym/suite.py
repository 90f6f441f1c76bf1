"""The ids of the benchmark suite. `ecogym/tasks/suite/` holds its tasks."""

SUITE_NAMES = {
    "Forage-v0": "forage",
    "Evade-v0": "evade",
    "Hunt-v0": "hunt",
    "Drought-v0": "drought",
    "Shift-v0": "shift",
    "PackHunt-v0": "pack-hunt",
    "Alarm-v0": "alarm",
    "Commons-v0": "commons",
}
"""What the names of each task's files and policies begin with, as in `pack-hunt-script`."""

SUITE = tuple(SUITE_NAMES)
"""The ids of the benchmark suite's eight tasks.

Example:
    >>> ecogym.SUITE[0]
    'Forage-v0'
"""

SOLO_IDS = SUITE[:5]
"""Those that an animal can learn by itself, and that `make` and `make_vec` therefore take."""

BUDGET = 20_000_000
"""The decisions that one training run may use, over all of its agents."""

ENTRANTS = ("learned", "control")
"""The shipped training runs, each a folder in `policies/suite`."""

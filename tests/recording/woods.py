"""A tiny world with woody plants and most habits, in which generations pass within minutes."""

import ecogym

_BRIEF = {"life_span": 600, "childhood": 20, "grace": 60, "seed_interval": 40}
_TALL = {
    "least_slenderness": 18,
    "height": {"mean": 2.4, "low": 2, "high": 10},
    "thickness": {"mean": 0.12, "low": 0.1, "high": 0.5},
    "leafiness": {"mean": 0.85, "low": 0.75, "high": 3},
}

WOODS = ecogym.Scenario(
    terrain={"width": 80, "depth": 80, "tree_density": 0},
    woodland={"soil_map": {"low": 0.5}},
    plants={
        "grass": {"count": 60, "regrowth_time": 30},
        "bush": {"count": 80, "seed_range": 3, "woody": _BRIEF, "fruit": {"growth_time": 20}},
        "tree": {"count": 30, "seed_range": 4, "woody": _BRIEF | _TALL, "seeds": True},
    },
    species={
        "rabbit": {
            "count": 30,
            "eats": {"bush": 1, "grass": 1},
            "gestation": 10,
            "breeding": {"sexes": True},
            **dict.fromkeys(("childhood", "sleep", "corpse", "dung", "burrows"), True),
        },
        "deer": {"count": 8, "eats": {"grass": 1}, "herds": True, "breeding": {"sexes": True}},
        "wolf": {"count": 3, "eats": {"rabbit": 1}, "packs": True},
    },
)

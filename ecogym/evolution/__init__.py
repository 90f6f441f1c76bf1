"""Selection, crossover, mutation and the generation loop, for any genome."""

from typing import TYPE_CHECKING

from ecogym.lazy import lazily

if TYPE_CHECKING:
    from ecogym.evolution.breeding import Breeding, Population, next_generation
    from ecogym.evolution.crossover import from_second_parent
    from ecogym.evolution.loop import evolve
    from ecogym.evolution.search import Search
else:
    __getattr__ = lazily(
        __name__,
        {
            "Breeding": "evolution.breeding",
            "Population": "evolution.breeding",
            "next_generation": "evolution.breeding",
            "from_second_parent": "evolution.crossover",
            "evolve": "evolution.loop",
            "Search": "evolution.search",
        },
    )

__all__ = ["Breeding", "Population", "Search", "evolve", "from_second_parent", "next_generation"]

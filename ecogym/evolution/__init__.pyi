# The public names. lazy_loader reads this file at run time.

from .breeding import Breeding as Breeding
from .breeding import Population as Population
from .breeding import next_generation as next_generation
from .crossover import from_second_parent as from_second_parent
from .loop import evolve as evolve
from .search import Search as Search

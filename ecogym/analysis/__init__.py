"""What a recorded run shows: measures over time, heat maps, species, behaviour and reports."""

from ecogym.analysis.history import analyse
from ecogym.analysis.report import write_report
from ecogym.analysis.species import find_species
from ecogym.analysis.trials import behaviour

__all__ = ["analyse", "behaviour", "find_species", "write_report"]

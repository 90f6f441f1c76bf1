"""What a recorded run shows: measures over time, heat maps, species and reports."""

from ecogym.analysis.history import analyse
from ecogym.analysis.report import write_report
from ecogym.analysis.species import find_species

__all__ = ["analyse", "find_species", "write_report"]

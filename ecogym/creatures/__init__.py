"""Creatures of boxes and hinges, whose bodies and brains evolve.

DNA and URDF work with the core install. Anything that moves needs an engine: PyBullet from
the `creatures` extra, or MuJoCo from the `mujoco` extra.
"""

from ecogym.anatomy.dna import dna_text, load_genome, parse_dna, save_genome
from ecogym.anatomy.genome import Genome
from ecogym.creatures.life import live
from ecogym.creatures.motion import Life
from ecogym.creatures.pictures import save_animation
from ecogym.creatures.search import CreatureSearch
from ecogym.creatures.species import as_species, measure
from ecogym.creatures.urdf import save_urdf

__all__ = [
    "CreatureSearch",
    "Genome",
    "Life",
    "as_species",
    "dna_text",
    "live",
    "load_genome",
    "measure",
    "parse_dna",
    "save_animation",
    "save_genome",
    "save_urdf",
]

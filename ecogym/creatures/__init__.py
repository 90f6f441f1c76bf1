"""Creatures of boxes and hinges, whose bodies and brains evolve."""

"""Bushes and trees, after Martín Hernández (2022). Start at `season.py`."""

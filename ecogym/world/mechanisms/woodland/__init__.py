"""Bushes and trees, after Martín Hernández (2022). Start at `mechanism.py`."""

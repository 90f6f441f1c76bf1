"""Animals' life histories and societies, after Martín Hernández (2022) and EvoWild.

Start at `mechanism.py`.
"""

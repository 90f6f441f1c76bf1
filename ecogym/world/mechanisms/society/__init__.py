"""Animals' life histories and societies, after Martín Hernández (2022) and EvoWild.

These wrap the core's tick and leave it as it is: `ecogym.world.ecology` gives the order.
"""

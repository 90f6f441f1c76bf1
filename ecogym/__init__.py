"""Evolving ecosystems as Gymnasium and PettingZoo environments."""

"""Gymnasium and PettingZoo adapters, and the registry of ids."""

"""Trained policies, installed as `ecogym.shipped_policies`."""

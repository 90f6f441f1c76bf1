"""Stable-Baselines3: its vector envs, the trainer behind `ecogym train`, and export."""

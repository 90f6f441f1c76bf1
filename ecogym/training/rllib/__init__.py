"""RLlib: its envs and runners, the trainer behind `ecogym train`, and export."""

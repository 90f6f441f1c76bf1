"""Training with Stable-Baselines3 and RLlib, and export to ecogym's policy file."""

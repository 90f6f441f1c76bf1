"""The virtual ant of Csomai's Virtual Life Simulation."""

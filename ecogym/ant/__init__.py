"""The virtual ant of Csomai, *Virtual Life Simulation*: its grid world, mind and evolution."""

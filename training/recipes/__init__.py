"""Training recipes, installed as `ecogym.shipped_recipes`."""

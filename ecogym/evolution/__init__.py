"""Selection, crossover, mutation and the generation loop, for any genome."""

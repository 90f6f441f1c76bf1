"""A search for settings under which no species dies out."""

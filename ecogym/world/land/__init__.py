"""The land: its heights, water, regions and paths."""

"""Validated settings of an ecosystem, and the presets."""

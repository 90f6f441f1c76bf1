"""The compiled core: the state of many worlds, and one module per system of rules."""

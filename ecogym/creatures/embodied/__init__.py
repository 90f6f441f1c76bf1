"""Species that live in an ecosystem with their bodies. Start at `plugin.py`."""

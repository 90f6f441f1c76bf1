"""The physics engines. Each module has a `Physics` of its own, and alone imports its library."""

"""The scripts of the benchmark suite, a module for each task."""

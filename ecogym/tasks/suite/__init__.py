"""The tasks of the benchmark suite, a TOML file for each."""

"""Evaluation on the tasks of the benchmark suite: normalised scores, and the scoreboard."""

"""A search for settings under which no species dies out."""

from ecogym.balancing.balancer import balance

__all__ = ["balance"]

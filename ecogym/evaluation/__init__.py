"""Paired comparisons of policies on worlds that training never sees."""

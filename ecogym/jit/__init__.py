"""Compiling with Numba: the decorators, the cache, intrinsics and patches."""

"""Compiled loops: the only package that knows numba."""

"""Computation joined to tracking: the Python API."""

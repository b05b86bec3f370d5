"""Datasets, their splits and their audit."""

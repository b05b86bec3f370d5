"""Explaining a model's scores."""

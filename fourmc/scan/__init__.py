"""Scoring whole genomes."""

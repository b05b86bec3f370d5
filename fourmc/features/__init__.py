"""Encodings of windows."""

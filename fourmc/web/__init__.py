"""The prediction page and its JSON API."""

"""The base network, which learns from every benchmark at once, and the shipped models distilled from it."""

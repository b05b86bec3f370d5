"""One module for each command: plain functions that join computation to tracking, and the results that they return."""

"""Measures whether a change to the tools helped, by running tasks under each condition."""

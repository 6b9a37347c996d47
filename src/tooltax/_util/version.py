"""Holds the release's number, below every package that reports it."""

__version__ = "0.2.0"

"""Measures how many tools a model can handle."""

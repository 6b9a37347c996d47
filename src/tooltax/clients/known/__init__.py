"""Holds one module for each client. A module's `PROFILE` is found by the registry."""

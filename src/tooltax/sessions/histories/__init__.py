"""A reader for the history of each client."""

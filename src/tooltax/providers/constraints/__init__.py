"""What providers refuse in a definition: the checks, and the repairs."""

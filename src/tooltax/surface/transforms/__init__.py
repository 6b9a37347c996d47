"""Changes to tools that a policy asks for: overrides, merges and splits."""

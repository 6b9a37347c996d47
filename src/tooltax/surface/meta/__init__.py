"""The tools that tooltax adds to a list. Each is an entry of `registry.META_TOOLS`."""

"""Reading, atomic writing, the cache and redaction."""

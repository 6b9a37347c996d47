"""Plumbing for every package: text, files, the cache, programs and redaction."""

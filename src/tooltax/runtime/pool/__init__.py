"""The pool of MCP servers. Other packages use only what `tooltax.runtime` exports of it."""

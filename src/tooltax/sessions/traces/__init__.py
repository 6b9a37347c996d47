"""Readers for logs of requests: recordings, bare bodies, HAR and OpenTelemetry spans."""

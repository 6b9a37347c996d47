"""Reports the results of `sweep` and `compare`."""

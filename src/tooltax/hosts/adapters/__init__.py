"""tooltax inside other frameworks. The module of each framework needs its extra."""

"""From a command line to one small tree."""

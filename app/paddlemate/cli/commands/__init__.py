"""One file for each command, with its name and a `run`."""

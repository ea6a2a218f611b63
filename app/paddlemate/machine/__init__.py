"""Reads this machine, or a file that describes another."""

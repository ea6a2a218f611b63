"""Runs the check in the user's Python, and reads its result."""

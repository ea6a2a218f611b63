"""Loads and validates the tables in resources/."""

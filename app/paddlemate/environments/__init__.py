"""Finds Python environments, and reads their packages, files and settings."""

"""Resolves, downloads and stages packages."""

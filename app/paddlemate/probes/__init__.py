"""Read-only looks at the machine and its environments."""

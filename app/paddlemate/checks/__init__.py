"""Pure functions from facts to findings, one module a topic."""

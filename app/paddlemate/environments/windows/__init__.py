"""How Windows finds an environment's Python and its DLLs."""

"""Pure decisions: which build, which Python, which constraints."""

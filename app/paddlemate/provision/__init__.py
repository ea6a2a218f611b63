"""The one way from what is wanted to a changed environment: EnvironmentSpec, Plan, apply."""

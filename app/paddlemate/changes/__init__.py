"""The only writer of users' environments: actions, journal, lock and undo."""

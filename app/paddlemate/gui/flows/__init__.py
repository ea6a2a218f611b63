"""Each flow leads through its own pages. Those that several flows show are in `gui.pages`."""

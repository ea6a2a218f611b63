"""GPUs and other accelerators. The children that ask a driver start here, so this imports nothing."""

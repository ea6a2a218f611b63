"""The diagnosis. Each topic is a folder with its probe, check and fix; `runner` runs them all."""

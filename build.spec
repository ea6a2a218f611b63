# PyInstaller's entry point. PaddleMate has no frozen build: it runs from a checkout or a wheel.
raise SystemExit("PaddleMate has no frozen build. Run `python3 run.py`, or install it with `pip install .`.")

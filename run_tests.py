"""Runs the tests, installing what they need first: `python3 run_tests.py [PYTEST ARGUMENTS]`."""

import os
import sys

import run

if __name__ == "__main__":
    run.set_up("test")
    os.chdir(run.ROOT)
    run.become(["-m", "pytest", *sys.argv[1:]])

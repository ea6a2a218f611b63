"""Property tests draw the same examples on every run. PADDLEMATE_TEST_ROUNDS draws more."""

import os

import pytest
from hypothesis import HealthCheck, settings

ROUNDS = int(os.environ.get("PADDLEMATE_TEST_ROUNDS", "30"))
# For rounds that each run a command or sync files to disk.
FEW_AND_MANY = [12, pytest.param(max(ROUNDS, 200), marks=pytest.mark.slow)]
seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=ROUNDS,
    suppress_health_check=list(HealthCheck),
)

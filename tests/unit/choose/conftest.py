import pytest

from paddlemate.knowledge import tables


@pytest.fixture(scope="module", autouse=True)
def home(shared_cache):
    """Choosing stores nothing, so these tests share a home and parse the compatibility data once."""
    tables.forget()

import lowdim._runtime.progress
import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=20, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def use_threads(monkeypatch):
    """Sets the thread count, even beyond the machine's cores."""
    return lambda count: monkeypatch.setattr(
        lowdim._runtime.progress, "thread_count", lambda _: count
    )


def pytest_collection_modifyitems(items):
    """The C++ programs compile in the background, so the tests that run them come last."""
    items.sort(key=lambda item: "built" in item.fixturenames)

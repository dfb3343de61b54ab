import pytest
from hypothesis import settings

from lowerdiff.lowering.clang import find_clang

pytest_plugins = ["pytester"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def clang():
    return find_clang()

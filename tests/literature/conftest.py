import pytest


@pytest.fixture(autouse=True)
def no_developers_cache(own_cache):
    pass

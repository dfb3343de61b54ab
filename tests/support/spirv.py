"""Fixtures for the tests of the SPIR-V family."""

import pytest

from lowerdiff.corpus.settings import Settings
from lowerdiff.fuzz.families import load_family


@pytest.fixture(scope="session")
def family():
    return load_family(Settings(family="spirv"))


@pytest.fixture
def family_with(family):
    """Builds a family from other settings, on the Vulkan device that is already open."""

    def build(**settings):
        other = type(family)(Settings(family="spirv", **settings))
        other.testbed = other.testbed._replace(device=family.testbed.device)
        return other

    return build

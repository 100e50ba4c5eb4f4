"""Fixtures that only the tutor's tests use."""

import pytest

from sandtutor import Policy, Runner, Tutor


@pytest.fixture(scope="module")
def strict():
    """A Tutor whose static checks block all that they can, and `math` as well."""
    with Runner(Policy(checks="strict", deny_imports=["math"])) as runner:
        yield Tutor(runner)

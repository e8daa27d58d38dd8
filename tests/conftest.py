import sys

import pytest
from hypothesis import settings

from derive import solve
from derive.engine import RECURSION_LIMIT

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
sys.setrecursionlimit(RECURSION_LIMIT)


@pytest.fixture
def answer():
    """The one answer to a problem, with every step confirmed."""

    def one(text, **options):
        [found] = solve(text, timeout=120, **options)
        unchecked = [
            part.reason for step in found.steps for part in step.walk() if part.verified == "unchecked"
        ]
        assert not unchecked
        return found

    return one

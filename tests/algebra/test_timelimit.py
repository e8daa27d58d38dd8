import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy as sp

from derive.algebra.timelimit import OutOfTime, time_limit, within
from derive.errors import Unsolved


def spin():
    while True:
        pass


def test_a_quick_function_returns_its_result():
    assert within(60, max, 1, 2) == 2


def test_an_inner_limit_leaves_the_outer_block_running():
    with time_limit(60):
        assert within(0.02, spin) is None


def test_an_outer_limit_is_not_swallowed_by_an_inner_one():
    with pytest.raises(OutOfTime), time_limit(0.02):
        within(60, spin)


def test_it_works_off_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(within, 0.02, spin).result() is None


def test_it_fires_again_after_being_swallowed():
    with pytest.raises(OutOfTime), time_limit(0.02):
        with pytest.raises(OutOfTime):
            spin()
        spin()


def test_a_huge_exact_number_is_refused_under_a_limit_and_only_there():
    with pytest.raises(Unsolved, match="too many digits"), time_limit(60):
        sp.Integer(10) ** 1_000_001
    assert sp.Integer(10) ** 1_000_001 == 10**1_000_001


def test_an_interrupted_finaliser_prints_nothing():
    script = """
from derive.algebra.timelimit import within

class Slow:
    def __del__(self):
        while True: pass

def drop_one_and_go_on():
    Slow()
    while True: pass

print(within(0.02, drop_one_and_go_on))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("None\n", "")

from pathlib import Path

import pytest

from support.users_environments import maniskill, run_tests_with


@pytest.mark.slow
def test_pick_cube():
    run_tests_with(maniskill(), Path(__file__).with_name("on_pick_cube.py"))

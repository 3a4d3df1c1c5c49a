from pathlib import Path

import pytest

from support.users_environments import on_mujoco, run_tests_with


@pytest.mark.slow
def test_aloha_dm_control_pusht_and_fetch():
    run_tests_with(on_mujoco(), Path(__file__).with_name("on_users_environments.py"))

"""Whom the workload runs as under `sudo sweeper`."""

import os
import pwd

import pytest

from sweeper.boards.logins import Login
from sweeper.boards.orders import Order
from sweeper.boards.real import LocalBoard
from sweeper.config.options import Config
from sweeper.pace import Pace
from sweeper.profilers.registry import PROFILERS
from sweeper.runner.tools import get_privilege

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can stand in for sudo")
NOBODY = pwd.getpwnam("nobody")


@pytest.fixture(autouse=True)
def as_if_nobody_typed_sudo(monkeypatch):
    monkeypatch.setenv("SUDO_UID", str(NOBODY.pw_uid))
    monkeypatch.setenv("SUDO_GID", str(NOBODY.pw_gid))
    monkeypatch.setenv("USER", "root")
    monkeypatch.setattr(os, "getgrouplist", lambda name, gid: [gid, 44])


def printed(sudo, script):
    board = LocalBoard(Pace(), lambda prompt: None)
    try:
        board.connect()
        get_privilege(board, Config(sudo=sudo), PROFILERS["perf"])
        return board.output_of(Order(("/bin/sh", "-c", script))).stdout.split()
    finally:
        board.close()


def test_sudo_off_gives_it_the_users_name_and_groups():
    ids = printed("off", "id -u; id -G; echo $USER")

    assert ids == [str(NOBODY.pw_uid), str(NOBODY.pw_gid), "44", "nobody"]


@pytest.mark.parametrize("sudo", ["auto", "on"])
def test_otherwise_it_keeps_the_root_that_it_was_given(sudo):
    assert printed(sudo, "id -u") == ["0"]


def test_a_user_without_an_account_is_still_not_root(monkeypatch):
    monkeypatch.setenv("SUDO_UID", "987654")

    login = Login("root", "/root", {}, {"uid": 0, "gid": 0, "groups": [0]}).before_sudo()

    assert login.ids == {"uid": 987654, "gid": NOBODY.pw_gid, "groups": [NOBODY.pw_gid]}

from types import SimpleNamespace

import pytest

from sweeper.boards.board import Unreachable
from sweeper.campaign.worker import BoardObserver, BoardPace
from sweeper.config.options import Config
from sweeper.errors import StoppedEarly
from sweeper.pace import Pace
from sweeper.runner import board_wait


def test_a_board_that_keeps_refusing_is_given_up_and_never_power_cycled(tmp_path, monkeypatch):
    def connect():
        raise Unreachable("Permission denied (publickey).")

    monkeypatch.setattr(board_wait, "_UNGUARDED_S", 0.01)
    transport = SimpleNamespace(name="tx2", is_this_machine=False)
    context = SimpleNamespace(
        board=SimpleNamespace(connect=connect, pace=Pace(), transport=transport),
        config=Config(power_command=f"touch {tmp_path}/cycled"),
        observer=BoardObserver(),
    )
    with pytest.raises(StoppedEarly, match="Permission denied"):
        board_wait.Vigil(context, 0).keep()
    assert not (tmp_path / "cycled").exists()


def test_halting_one_board_leaves_the_others_running():
    lab = Pace()
    halted, other = BoardPace(lab, None), BoardPace(lab, None)
    halted.halt(StoppedEarly("Its place is gone."))
    other.check()
    with pytest.raises(StoppedEarly, match="place is gone"):
        halted.sleep(60)

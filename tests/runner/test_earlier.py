import shutil
from dataclasses import replace

import pytest

from sweeper.errors import InputError
from sweeper.journal.journal import Journal, read_history
from sweeper.matrix.exchange import as_json
from sweeper.matrix.inputs import read_sources
from sweeper.matrix.known import known_sources
from sweeper.planning.selection import Earlier
from sweeper.runner.earlier import what_is_known
from tests.sweeps import add_attempt, make_sweep

NOTHING = Earlier(set(), {}, set())
OUTCOMES = {"ipc": "ok", "flop_count_dp": "ok", "flop_count_sp": "freeze", "tex": "error"}


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


@pytest.fixture
def setup(tmp_path):
    return read_history(make_sweep(tmp_path / "now")).setup


def known_from(logs, setup):
    return what_is_known(setup, [], [logs], "own")


def test_the_same_setup_proves_what_passed_and_names_the_sweep_that_froze(logs, setup):
    sweep = make_sweep(logs / "a", OUTCOMES)
    name = f"sweep {read_history(sweep).sweep_id} ({sweep})"
    assert known_from(logs, setup) == ({"ipc", "flop_count_dp"}, {"flop_count_sp": name}, set())


@pytest.mark.parametrize(
    ("difference", "expected"),
    [
        ({"workload": "./other"}, ({"ipc"}, {}, {"flop_count_sp"})),
        ({"l4t": "32.5.1"}, (set(), {}, {"flop_count_sp"})),
        ({"l4t": ""}, (set(), {}, {"flop_count_sp"})),
        ({"board": "nano"}, NOTHING),
        ({"board": "simulated-tx2"}, NOTHING),
    ],
)
def test_another_setup_says_less(logs, setup, difference, expected):
    make_sweep(logs / "a", OUTCOMES, **difference)
    assert known_from(logs, setup) == expected


def test_another_profiler_proves_nothing(logs, setup):
    make_sweep(logs / "a")
    assert known_from(logs, replace(setup, tool=replace(setup.tool, name="ncu"))) == NOTHING


def test_a_simulated_board_learns_from_simulated_sweeps_only(logs):
    setup = read_history(make_sweep(logs / "a", {"a": "ok"}, board="simulated-tx2")).setup
    make_sweep(logs / "b", {"b": "ok"})
    assert known_from(logs, setup).proven == {"a"}


def test_no_pass_clears_a_metric_that_hung(logs, setup):
    make_sweep(logs / "a", {"flaky": ["freeze", "ok"], "slow": "timeout", "twice": "freeze"})
    make_sweep(logs / "b", {"elsewhere": "freeze", "twice": "freeze"}, workload="./other")
    make_sweep(logs / "c", dict.fromkeys(["flaky", "slow", "twice", "elsewhere"], "ok"))
    proven, froze, suspects = known_from(logs, setup)
    assert (proven, set(froze), suspects) == (set(), {"flaky", "twice"}, {"slow", "elsewhere"})


def test_metrics_that_freeze_only_together_are_suspects(logs, setup):
    with Journal(make_sweep(logs / "a", {"a": "ok", "b": "ok", "c": "ok"})) as journal:
        batch = add_attempt(journal, ["a", "b"], "freeze")
        add_attempt(journal, ["a", "b"], "freeze", purpose="combination", parent=batch)
    assert known_from(logs, setup) == ({"c"}, {}, {"a", "b"})


def test_narrowing_changes_nothing(logs, setup):
    with Journal(make_sweep(logs / "a", {"a": "ok", "b": "error"})) as journal:
        add_attempt(journal, ["a"], "freeze", purpose="narrow")
        add_attempt(journal, ["b"], "ok", purpose="narrow")
    assert known_from(logs, setup) == ({"a"}, {}, set())


def test_a_sweep_does_not_learn_from_itself(logs, setup):
    own_id = read_history(make_sweep(logs / "a", OUTCOMES)).sweep_id
    assert what_is_known(setup, [logs], [logs], own_id) == NOTHING


def test_goes_by_the_journal_alone(logs, setup):
    shutil.rmtree(make_sweep(logs / "a") / "attempts")
    assert known_from(logs, setup).proven == {"ipc"}


def test_a_matrix_file_teaches_what_its_sweeps_do(tmp_path, logs, setup):
    make_sweep(logs / "a", OUTCOMES)
    path = tmp_path / "lab.json"
    path.write_text(as_json([*read_sources([logs]), *known_sources()]))
    proven, froze, suspects = what_is_known(setup, [path], [], "own")
    assert (proven, list(froze)) == ({"ipc", "flop_count_dp"}, ["flop_count_sp"])
    assert str(path) in froze["flop_count_sp"]
    assert "shared_efficiency" in suspects


def test_damage_is_passed_over_unless_the_user_named_it(tmp_path, logs, setup):
    (make_sweep(logs / "a") / "journal.jsonl").write_text("rubbish\n")
    make_sweep(logs / "b")
    missing = tmp_path / "missing"
    assert what_is_known(setup, [], [missing, logs], "own").proven == {"ipc"}
    for path in (missing, logs, logs / "a", logs / "b" / "attempts"):
        with pytest.raises(InputError, match=path.name):
            what_is_known(setup, [path], [], "own")

import errno
import json
import resource
import subprocess
import sys
from contextlib import contextmanager

import pytest

from sweeper.config.options import Config
from sweeper.errors import InputError, SetupError
from sweeper.journal.journal import FORMAT, Journal, read_history
from sweeper.journal.lock import is_locked
from sweeper.journal.records import End, Start, State, Stop
from sweeper.model.attempt import Outcome, Purpose
from sweeper.model.plan import Plan
from sweeper.stored import Malformed

RECORDS = [
    Plan(("a", "b")),
    Start(1, Purpose.COLLECT, ("a",)),
    End(1, Outcome.OK, "größer\n\0", delivered=("a",)),
    Start(2, Purpose.COLLECT, ("b",)),
    End(2, Outcome.ERROR),
]


@pytest.fixture
def path(tmp_path):
    with Journal.create(tmp_path, Config(workload=("./app",))) as journal:
        for record in RECORDS:
            journal.append(record)
    return tmp_path / "journal.jsonl"


def lines_of(path):
    return path.read_bytes().splitlines(keepends=True)


def history_of(path, content):
    path.write_bytes(content)
    return read_history(path.parent)


def outcomes(history):
    return {attempt.number: attempt.outcome for attempt in history.attempts}


def test_the_history_in_memory_is_the_history_on_disk(tmp_path):
    with Journal.create(tmp_path / "new 100% folder", Config(workload=("./app",))) as journal:
        for record in RECORDS:
            journal.append(record)
            assert journal.history == read_history(journal.directory.path)
    assert journal.history.config.workload == ("./app",)
    assert outcomes(journal.history) == {1: Outcome.OK, 2: Outcome.ERROR}


@pytest.mark.parametrize("padding", [b"", b"\0" * 4096], ids=["cut", "NUL-padded"])
def test_a_journal_cut_at_any_byte_reads_as_its_whole_lines(path, padding):
    whole, *later_lines = lines_of(path)
    for line in later_lines:
        expected = history_of(path, whole)
        for length in range(len(line)):
            assert history_of(path, whole + line[:length] + padding) == expected
        whole += line


@pytest.mark.parametrize("tail", [b'{"seq":7,"ty', b"\0" * 4096, b'{"seq":7,\0\0\0'])
def test_a_torn_tail_is_replaced_by_the_next_record_and_not_before(path, tail):
    whole = path.read_bytes()
    path.write_bytes(whole + tail)
    with Journal(path.parent) as journal:
        assert path.read_bytes() == whole + tail
        journal.append(Stop(State.FINISHED))
    assert path.read_bytes().startswith(whole)
    assert [json.loads(line)["seq"] for line in lines_of(path)] == list(range(1, 8))


def test_a_record_behind_a_run_of_nuls_is_kept(path):
    expected, lines = read_history(path.parent), lines_of(path)
    assert history_of(path, b"".join([*lines[:-1], b"\0" * 99, lines[-1]])) == expected


def test_other_line_ends_and_blank_lines_change_nothing(path):
    expected = read_history(path.parent)
    assert history_of(path, path.read_bytes().replace(b"\n", b"\r\n\r\n")) == expected


@pytest.mark.parametrize(
    "damage",
    [
        *(b"garbage", b"\xff\xfe\xfd", b"[]", b"7", b"null", b"{}", b"[" * 10**5),
        b'{"seq":4,"type":"end","number":1}',
        b'{"seq":4,"type":"end","number":1,"outcome":"fine"}',
        b'{"seq":4,"type":"end","number":1,"outcome":"ok","delivered":"a"}',
        b'{"seq":4,"type":"end","number":1,"outcome":"ok","duration_s":"1"}',
    ],
    ids=lambda damage: repr(damage[-20:]),
)
def test_a_damaged_line_is_named_and_the_rest_is_read(path, damage):
    lines = lines_of(path)
    lines[3] = damage + b"\n"
    history = history_of(path, b"".join(lines))
    assert history.damaged_lines == [4]
    assert outcomes(history) == {1: Outcome.INTERRUPTED, 2: Outcome.ERROR}


def test_an_end_whose_start_is_damaged_counts_as_damaged_too(path):
    lines = lines_of(path)
    lines[2] = b"garbage\n"
    history = history_of(path, b"".join(lines))
    assert (history.damaged_lines, outcomes(history)) == ([3, 4], {2: Outcome.ERROR})


@pytest.mark.parametrize("content", [b"", b"\0" * 512, b'{"seq":1,"type":"swe', b"metric,value\n"])
def test_a_file_without_the_first_record_is_refused_and_left_alone(path, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match="does not begin as a sweep's journal"):
        Journal(path.parent)
    assert path.read_bytes() == content
    assert not is_locked(path.parent)


def test_a_newer_format_is_refused(path):
    first, *rest = lines_of(path)
    newer = json.dumps({**json.loads(first), "format": FORMAT + 1}).encode() + b"\n"
    with pytest.raises(InputError, match=f"format {FORMAT + 1}, newer"):
        history_of(path, b"".join([newer, *rest]))


@pytest.mark.parametrize("opener", [Journal, read_history])
@pytest.mark.parametrize(("name", "why"), [(".", "has no readable"), ("missing", "does not exist")])
def test_a_directory_without_a_journal_is_no_sweep(tmp_path, opener, name, why):
    with pytest.raises(InputError, match=f"is no sweep directory: it {why}"):
        opener(tmp_path / name)


@pytest.mark.parametrize("name", ["journal.jsonl", "dataset.csv"])
def test_a_new_sweep_never_overwrites_results(tmp_path, name):
    (tmp_path / name).write_text("precious")
    with pytest.raises(InputError, match="already holds"):
        Journal.create(tmp_path, Config())
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {name: "precious"}


def test_a_file_in_the_way_of_the_directory_is_an_input_error(path):
    with pytest.raises(InputError, match="Cannot make the directory"):
        Journal.create(path / "below", Config())


def test_the_lock_refuses_writers_admits_readers_and_dies_with_its_process(path):
    holding = (
        "import pathlib, sys; from sweeper.journal.journal import Journal;"
        "journal = Journal(pathlib.Path(sys.argv[1])); print(flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", holding, str(path.parent)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert is_locked(path.parent)
        assert len(read_history(path.parent).attempts) == 2
        with pytest.raises(SetupError, match="already running"):
            Journal(path.parent)
        holder.kill()
    assert not is_locked(path.parent)
    Journal(path.parent).close()


@contextmanager
def no_file_may_exceed(size):
    """As on a full disk, the kernel writes what fits and then fails."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("room", [0, 20])
def test_a_full_disk_loses_nothing_and_leaves_no_damage(path, room):
    before, size = read_history(path.parent), path.stat().st_size
    with Journal(path.parent) as journal:
        with pytest.raises(OSError) as raised, no_file_may_exceed(size + room):
            journal.append(Start(3, Purpose.COLLECT, ("b",)))
        assert (raised.value.errno, path.stat().st_size) == (errno.EFBIG, size + room)
        assert journal.history == read_history(path.parent) == before
        journal.append(Stop(State.STOPPED))
    assert [json.loads(line)["seq"] for line in lines_of(path)] == list(range(1, 8))


def test_records_and_fields_of_a_later_release_are_passed_over(path):
    expected, lines = read_history(path.parent), lines_of(path)
    lines[1] = lines[1].replace(b"{", b'{"novelty":1,', 1)
    assert history_of(path, b"".join([*lines, b'{"seq":7,"type":"novelty"}\n'])) == expected


def test_a_record_that_could_not_be_read_back_is_not_written(path):
    before = path.read_bytes()
    with Journal(path.parent) as journal, pytest.raises(Malformed, match="duration_s"):
        journal.append(End(2, Outcome.OK, duration_s="long"))
    assert path.read_bytes() == before

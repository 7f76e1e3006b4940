"""Rows that wait on disk come back as a list, `sorted` and a dictionary would give them."""

import errno
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweeper.large_tables import scratch
from sweeper.large_tables.order import grouped, in_order
from sweeper.large_tables.spool import Spool
from sweeper.profilers.readings import Gap, Side, Span, Value
from tests.small_buffers import shrink_buffers

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)
VALUES = [Value("0", "k", n, "m", n / 3, "", None, 2**70, None) for n in range(20)]
# -1 and -2 have the same hash, and None cannot be sorted among numbers.
KEYED = st.lists(st.tuples(st.sampled_from([-1, -2, 0, None, "a"]), st.integers()), max_size=30)


@pytest.fixture(autouse=True, scope="module")
def tiny_buffers():
    with pytest.MonkeyPatch.context() as patch:
        shrink_buffers(patch, chunk_rows=3, sorted_at_once=5)
        yield


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(scratch, "_latest", None)
    return tmp_path


def files_open_in(folder):
    links = (f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd"))
    return sum(os.path.realpath(link).startswith(str(folder)) for link in links)


@pytest.mark.parametrize(
    "rows",
    [
        [],
        VALUES,
        ["caf\u00e9", "\udcff", ""] * 3,
        [(), (), (), (1,), (1, 2), ((),), ((1, "a"),), ((2, None),), (None,)],
        [VALUES[0], Gap("", "k", 1, "m", "nan"), Span(Side.API, "f", 0.0, 1.0, 1, "", "", None)],
        [(1, 1.0), (1.0, True), (True, 1)],
    ],
)
def test_rows_come_back_with_their_types(rows):
    spool = Spool(rows)

    assert repr(list(spool)) == repr(list(spool)) == repr(rows)
    assert list(reversed(spool)) == rows[::-1]
    assert (len(spool), spool[1:-1]) == (len(rows), rows[1:-1])


def test_it_is_indexed_and_compared_as_a_list_is():
    spool = Spool(VALUES)

    assert (spool[4], spool[-1]) == (VALUES[4], VALUES[-1])
    assert spool == VALUES != Spool(VALUES[1:])
    assert spool != VALUES[::-1]
    with pytest.raises(IndexError):
        spool[20]


def test_spools_that_were_joined_grow_apart():
    first, second = Spool(VALUES[:4]), Spool(VALUES[4:11])
    first.extend(second)
    first.append(VALUES[11])
    second.append(VALUES[0])

    assert (first, second) == (VALUES[:12], [*VALUES[4:11], VALUES[0]])


@SEEDED
@given(st.lists(st.tuples(st.integers(0, 3), st.integers()), max_size=30))
def test_sorting_keeps_ties_in_their_order(rows):
    assert list(in_order(rows, itemgetter(0))) == sorted(rows, key=itemgetter(0))


@SEEDED
@given(KEYED)
def test_groups_come_in_the_order_of_their_first_rows(rows):
    groups = {}
    for row in rows:
        groups.setdefault(row[0], []).append(row)

    assert list(map(list, grouped(Spool(rows), itemgetter(0)))) == list(groups.values())


def test_its_file_has_no_name_and_goes_with_the_last_spool(scratch_folder):
    spools = [Spool(VALUES) for _ in range(5)]
    assert (files_open_in(scratch_folder), list(scratch_folder.iterdir())) == (1, [])

    spools.clear()
    assert files_open_in(scratch_folder) == 0


def test_a_spool_that_stays_does_not_keep_the_space_of_those_that_went(scratch_folder, monkeypatch):
    monkeypatch.setattr(scratch, "_FILE_BYTES", 1000)
    kept = Spool(VALUES[:3])
    for _ in range(10):
        Spool(VALUES)

    assert (kept, files_open_in(scratch_folder)) == (VALUES[:3], 1)


def test_a_disk_that_is_nearly_full_is_left_alone(scratch_folder, monkeypatch):
    monkeypatch.setattr(scratch, "_LEAST_FREE_BYTES", 2**60)
    spool = Spool(VALUES)

    assert (spool, files_open_in(scratch_folder)) == (VALUES, 0)


def fail(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("write", [fail, lambda *_: 1])
def test_a_write_that_fails_or_falls_short_loses_no_row(scratch_folder, monkeypatch, write):
    spool = Spool(VALUES[:6])
    with monkeypatch.context() as patch:
        patch.setattr(os, "pwrite", write)
        spool.extend(VALUES[6:12])
    spool.extend(VALUES[12:])

    assert spool == VALUES


def test_it_can_be_pickled():
    assert pickle.loads(pickle.dumps(Spool(VALUES))) == VALUES


def test_threads_share_a_file():
    lists = [list(range(start, start + 300)) for start in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(Spool, lists)) == lists


def test_the_child_of_a_fork_writes_elsewhere(scratch_folder, monkeypatch):
    parents = Spool(VALUES)
    monkeypatch.setattr(os, "getpid", lambda: -1)
    childs = Spool(VALUES)

    assert (parents, childs, files_open_in(scratch_folder)) == (VALUES, VALUES, 2)

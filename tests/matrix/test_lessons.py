"""What is kept of a journal is never stale, and never needed."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from sweeper.journal.journal import Journal
from sweeper.matrix import lessons
from sweeper.matrix.lessons import keep_lessons, lessons_of_sweep
from sweeper.results.sweep import Sweep
from tests.sweeps import add_attempt, make_sweep


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return make_sweep(tmp_path / "sweep", {"ipc": "ok", "tex": "freeze"})


@pytest.fixture
def replays(monkeypatch):
    paths, replay = [], lessons.sources_of_sweep
    monkeypatch.setattr(
        lessons, "sources_of_sweep", lambda path, how: paths.append(path) or replay(path, how)
    )
    return paths


def make_read_only(monkeypatch, *folders):
    """Permissions would not stop root."""
    real_open = Path.open

    def refusing(path, mode="r", *more, **named):
        if "r" not in mode and any(folder in path.parents for folder in folders):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        return real_open(path, mode, *more, **named)

    monkeypatch.setattr(Path, "open", refusing)


def test_a_journal_is_replayed_once_even_if_it_is_copied(sweep, replays, tmp_path):
    (first,) = lessons_of_sweep(sweep)
    copy = shutil.copytree(sweep, tmp_path / "copy")

    assert (first.passed, first.froze) == ({"ipc"}, {"tex"})
    assert lessons_of_sweep(sweep) == lessons_of_sweep(copy) == (first,)
    assert replays == [sweep]


def test_what_its_writer_keeps_is_what_a_replay_gives(sweep, replays):
    with Journal(sweep) as journal:
        keep_lessons(Sweep(sweep, journal.history))
    kept = lessons_of_sweep(sweep)
    assert replays == []

    (sweep / ".lessons.json").unlink()
    assert lessons_of_sweep(sweep) == kept


def test_a_journal_that_has_grown_is_replayed(sweep):
    lessons_of_sweep(sweep)
    with Journal(sweep) as journal:
        add_attempt(journal, ["tex"], "ok")

    assert lessons_of_sweep(sweep)[0].froze == set()


def test_so_is_one_that_was_replaced_by_another_of_its_size_and_age(sweep):
    lessons_of_sweep(sweep)
    journal, draft = sweep / "journal.jsonl", sweep / "draft"
    draft.write_text(journal.read_text().replace("tex", "lds"))
    shutil.copystat(journal, draft)
    draft.replace(journal)

    assert lessons_of_sweep(sweep)[0].froze == {"lds"}


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:100],
        lambda text: b"\0" * len(text),
        lambda text: b"[" * 100_000,
        lambda text: text.replace(b'"made_by":"', b'"made_by":"0').replace(b"tex", b"lds"),
    ],
)
def test_a_damaged_file_or_another_releases_is_passed_over(sweep, damage):
    before, kept = lessons_of_sweep(sweep), sweep / ".lessons.json"
    kept.write_bytes(damage(kept.read_bytes()))

    assert lessons_of_sweep(sweep) == before


def test_a_read_only_sweep_is_remembered_in_the_users_cache(sweep, replays, monkeypatch, tmp_path):
    make_read_only(monkeypatch, sweep)

    assert lessons_of_sweep(sweep) == lessons_of_sweep(sweep)
    assert len(replays) == len(list(tmp_path.glob("cache/sweeper/lessons/*.json"))) == 1


def test_with_nowhere_to_write_it_is_replayed_each_time(sweep, replays, monkeypatch, tmp_path):
    make_read_only(monkeypatch, tmp_path)

    assert lessons_of_sweep(sweep) == lessons_of_sweep(sweep)
    assert len(replays) == 2


def test_nothing_is_written_into_a_running_sweep(sweep):
    with Journal(sweep):
        assert lessons_of_sweep(sweep)[0].passed == {"ipc"}

    assert not (sweep / ".lessons.json").exists()

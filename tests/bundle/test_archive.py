import os
import stat
import struct
import unicodedata
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile, ZipInfo

import pytest

from sweeper.bundle import archive as archives
from sweeper.bundle.case import cases_of
from sweeper.bundle.reader import open_bundle
from sweeper.bundle.writer import write_bundle
from sweeper.errors import InputError
from sweeper.results.discovery import open_sweep
from tests.bundle.conftest import MIXED, read_bundle
from tests.sweeps import make_sweep

DATA = "donn\u00e9es.txt"
# Where a zip's central directory keeps these, from the start of an entry.
FLAGS, SIZE = 8, 24


@pytest.fixture
def archive(make_bundle, project):
    (project / DATA).write_text("1\n2\n")
    return make_bundle(["./app", DATA], MIXED, include=True, name="bug.zip")


def contents(archive):
    with ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def repack(path, files):
    with ZipFile(path, "w", ZIP_DEFLATED) as opened:
        for name, content in files.items():
            opened.writestr(name, content)
    return path


def patch_last_entry(path, offset, layout, value):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, data.rindex(b"PK\1\2") + offset, value)
    path.write_bytes(data)


def test_it_holds_what_a_directory_would_and_its_programs_stay_executable(archive, tmp_path):
    write_bundle(cases_of(open_sweep(tmp_path / "sweep")), tmp_path / "folder", True)
    files = [path for path in (tmp_path / "folder").rglob("*") if path.is_file()]
    assert contents(archive) == {
        str(path.relative_to(tmp_path / "folder")): path.read_bytes() for path in files
    }
    with ZipFile(archive) as opened:
        programs = [each.filename for each in opened.infolist() if each.external_attr >> 16 & 0o100]
    assert programs == ["repro.sh", "workload/app"]
    with open_bundle(archive) as bundle:
        assert [os.access(file, os.X_OK) for file in bundle.files.values()] == [True, False]
    assert not bundle.files["./app"].exists()


def by_finder(files):
    named = {unicodedata.normalize("NFD", name): content for name, content in files.items()}
    return {
        "bug/": b"",
        "bug/workload/.DS_Store": b"\0",
        **{f"bug/{name}": content for name, content in named.items()},
        "__MACOSX/bug/._manifest.json": b"\0",
    }


def by_windows(files):
    renamed = {"bug\\" + name.replace("/", "\\"): content for name, content in files.items()}
    return {"bug\\": b"", **renamed}


def with_crlf(files):
    return {name: content.replace(b"\n", b"\r\n") for name, content in files.items()}


@pytest.mark.parametrize("passed_on", [by_finder, by_windows, with_crlf])
def test_it_opens_as_people_pass_it_on(archive, project, tmp_path, passed_on):
    repacked = repack(tmp_path / "bug (1).ZIP", passed_on(contents(archive)))
    with open_bundle(repacked) as bundle:
        assert bundle.manifest == read_bundle(archive)
        assert bundle.manifest.workload.executable == ("./app",)
        for name in ("./app", DATA):
            assert bundle.files[name].read_bytes() == (project / name).read_bytes()


def test_a_name_in_utf_8_needs_no_flag(archive):
    patch_last_entry(archive, FLAGS, "<H", 0)
    data = bytearray(archive.read_bytes())
    struct.pack_into("<H", data, data.rindex(b"PK\3\4") + 6, 0)
    archive.write_bytes(data)
    assert DATA in read_bundle(archive).workload.included


def test_it_opens_unpacked_within_another_folder(archive, tmp_path):
    with ZipFile(archive) as opened:
        opened.extractall(tmp_path / "unpacked/bug")
    (tmp_path / "unpacked/__MACOSX").mkdir()
    assert read_bundle(tmp_path / "unpacked") == read_bundle(archive)


@pytest.mark.parametrize(
    ("name", "fields", "said"),
    [
        ("../outside", {}, "outside the bundle"),
        ("a\\..\\..\\outside", {}, "outside the bundle"),
        ("/outside", {}, "outside the bundle"),
        ("C:\\outside", {}, "outside the bundle"),
        ("link", {"external_attr": (stat.S_IFLNK | 0o777) << 16}, "is a link"),
        ("./manifest.json", {}, "twice"),
        ("notes", {"compress_type": ZIP_BZIP2}, "another method"),
    ],
)
def test_a_bad_entry_is_refused_by_its_name(archive, name, fields, said):
    entry = ZipInfo(name)
    for field, value in fields.items():
        setattr(entry, field, value)
    with ZipFile(archive, "a") as opened:
        opened.writestr(entry, b"x")
    with pytest.raises(InputError, match=said) as refusal:
        read_bundle(archive)
    assert name in refusal.value.cause


@pytest.mark.parametrize(
    ("offset", "layout", "value", "said"),
    [
        (FLAGS, "<H", 1, "is encrypted"),
        (SIZE, "<I", 3 * 2**30, "more than an archive may"),
        (SIZE, "<I", 1, "is damaged"),
    ],
)
def test_a_password_and_a_false_size_are_refused(archive, offset, layout, value, said):
    patch_last_entry(archive, offset, layout, value)
    with pytest.raises(InputError, match=said):
        read_bundle(archive)


def test_no_archive_is_read_or_written_with_too_many_files(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MOST_FILES", 5)
    with pytest.raises(InputError, match="more than an archive may"):
        read_bundle(archive)
    with pytest.raises(InputError, match="too large for an archive"):
        write_bundle(cases_of(open_sweep(tmp_path / "sweep")), tmp_path / "new.zip")


def test_damage_anywhere_is_told_or_harmless(archive):
    whole, manifest = archive.read_bytes(), read_bundle(archive)
    end_record = range(len(whole) - 22, len(whole))
    for place in (*range(0, len(whole), 97), *end_record):
        flipped = whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :]
        for damaged in (flipped, whole[:place], whole[place + 1 :]):
            archive.write_bytes(damaged)
            try:
                assert read_bundle(archive) == manifest
            except InputError as error:
                assert archive.name in error.cause


@pytest.mark.parametrize(
    ("names", "said"),
    [(["REPORT.md"], "is no bundle"), (["a/manifest.json", "b/manifest.json"], "several bundles")],
)
def test_it_must_hold_one_bundle(tmp_path, names, said):
    with pytest.raises(InputError, match=said):
        read_bundle(repack(tmp_path / "a.zip", dict.fromkeys(names, b"{}")))


def test_it_replaces_only_a_bundle_of_the_same_sweep(archive, tmp_path):
    cases = cases_of(open_sweep(tmp_path / "sweep"), ["gld_efficiency"])
    write_bundle(cases, archive)
    assert read_bundle(archive).metrics == ("gld_efficiency",)
    others = cases_of(open_sweep(make_sweep(tmp_path / "other", MIXED)))
    for taken in (archive, repack(tmp_path / "photos.zip", {"a.jpg": b"x"})):
        before = taken.read_bytes()
        with pytest.raises(InputError, match="already holds"):
            write_bundle(others, taken)
        assert taken.read_bytes() == before


def test_a_failed_write_keeps_the_earlier_archive(archive, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("full")

    before = archive.read_bytes()
    monkeypatch.setattr(ZipFile, "writestr", fail)
    with pytest.raises(OSError, match="full"):
        write_bundle(cases_of(open_sweep(tmp_path / "sweep")), archive)
    assert archive.read_bytes() == before
    assert not list(tmp_path.glob(".*"))


def test_a_directory_named_like_an_archive_stays_one(make_case, tmp_path):
    case, old = make_case(outcomes=MIXED), tmp_path / "bug.zip"
    write_bundle([case], tmp_path / "bug")
    (tmp_path / "bug").rename(old)
    write_bundle([case], old)
    with pytest.raises(InputError, match="is a directory"):
        write_bundle(cases_of(case.sweep), old)
    assert old.is_dir()
    assert read_bundle(old).metrics == ("flop_count_sp",)

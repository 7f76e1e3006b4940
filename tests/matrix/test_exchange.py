import copy
import json
from pathlib import Path

import jsonschema
import pytest

from sweeper.errors import InputError
from sweeper.journal.journal import Journal
from sweeper.matrix import exchange
from sweeper.matrix.exchange import SCHEMA_FILE, as_json, read_matrix_file
from sweeper.matrix.files import FORMS, write_matrix_files
from sweeper.matrix.grid import Matrix
from sweeper.matrix.inputs import read_sources
from sweeper.matrix.sources import Column
from tests.in_process import sweeper
from tests.matrix.sources import ORIN, source
from tests.sweeps import add_attempt, make_sweep, metric_log

SCHEMA = json.loads(SCHEMA_FILE.read_text())
MISSING = object()


@pytest.fixture
def document(lab):
    return json.loads(as_json(read_sources([lab])))


@pytest.mark.parametrize("form", ["table", *FORMS])
def test_a_matrix_file_gives_what_its_sweeps_give(lab, form):
    sweeper("matrix", lab, "-o", "lab.json")
    expected = sweeper("matrix", lab, "-f", form)
    assert sweeper("matrix", "lab.json", "-f", form) == expected
    assert sweeper("matrix", "lab.json", lab / "a", "lab.json", "-f", form) == expected


def test_the_schema_is_sound_and_describes_what_is_written(lab):
    schema = json.loads(sweeper("matrix", "--schema").out)
    jsonschema.Draft202012Validator.check_schema(schema)
    sweeper("matrix", lab, "--known", "-o", "all.json")
    text = Path("all.json").read_text()
    for name in ("source", "result"):
        schema["$defs"][name]["additionalProperties"] = False
    jsonschema.validate(json.loads(text), schema)
    assert as_json(read_matrix_file(Path("all.json"))) == text


def test_a_sweep_that_went_on_counts_once_and_keeps_its_freeze(cells, tmp_path):
    make_sweep(tmp_path / "s", {"a": "pending", "b": "error", "c": "freeze"}, state=None)
    sweeper("matrix", "s", "-o", "early.json")
    with Journal(tmp_path / "s") as journal:
        for metric in "abc":
            add_attempt(journal, [metric], "ok", metric_log({metric: {"k": 1}}))
    assert cells("early.json", "s") == cells("s", "early.json") == cells("s")
    assert cells("s")["tx2", "c"]["caveat"] == "froze on one try and passed on another"


@pytest.mark.parametrize("form", ["json", "html", "md"])
def test_holds_nothing_private(tmp_path, form):
    identity = {"hostname": "bench-7", "user": "alice", "home": "/data/alice", "serial": "5e71a1"}
    workload = "python3 /data/alice/stealth/train.py --to bench-7 --token hunter2 /home/bob/in.txt"
    sweep = make_sweep(tmp_path / "s", workload=workload, kernel="4.9-alice", **identity)
    with Journal(sweep) as journal:
        add_attempt(journal, ["ipc"], "error", reason="/home/alice/stealth/x.so on /dev/nvmap")
    text = sweeper("matrix", "s", "-f", form).out
    private = [*identity.values(), "stealth", "hunter2", "bob", "/home", str(tmp_path)]
    assert [word for word in private if word in text] == []
    assert "python3 train.py --to HOST --token REDACTED" in text
    assert form == "md" or "x.so on /dev/nvmap" in text


def test_a_short_report_written_in_an_editor_is_enough(cells, tmp_path):
    results = [{"status": "freeze", "metrics": ["x"]}, {"status": "ok", "metrics": ["x", "y"]}]
    source = {"id": "post", "evidence": "reported", "board": "tk1", "l4t": "R21.5", "new": 1}
    source.update(profiler="cupti", results=results, column="ignored")
    text = json.dumps({"format": "sweeper-matrix", "version": 1.0, "sources": [source]}, indent=1)
    (tmp_path / "post.json").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    assert [
        (row["l4t"], row["metric"], row["status"], row["evidence"])
        for row in cells("post.json").values()
    ] == [("21.5.0", "x", "freeze", "reported"), ("21.5.0", "y", "ok", "reported")]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade sweeper"),
        (lambda text: text[:300], "is not JSON"),
        (lambda text: "", "is not a matrix file"),
        (lambda text: f"[{text}]", "is not a matrix file"),
        (lambda text: "[" * 200_000, "is not a matrix file"),
        (lambda text: text.replace('"ok"', '"fine"'), "sources[0].results[0].status' is wrong"),
        (lambda text: text.replace('"board"', '"bored"'), "missing required field `board`"),
        (lambda text: text.replace('"catalogs"', '"lists"'), "names none of its catalogs"),
    ],
)
def test_refuses_a_bad_file_and_says_why(document, change, cause):
    Path("bad.json").write_text(change(json.dumps(document)))
    ran = sweeper("matrix", "bad.json", exits=2)
    assert ran.out == ""
    assert "bad.json" in ran.err
    assert cause in ran.err


def places(value, path=()):
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(min(len(value), 3)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def changed(document, path, value):
    document = holder = copy.deepcopy(document)
    for key in path[:-1]:
        holder = holder[key]
    if value is MISSING:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return document


def fits_the_format(path):
    try:
        read_matrix_file(path)
    except InputError as error:
        return "names none of its catalogs" in error.cause  # A schema cannot check that.
    return True


def test_any_one_change_is_judged_as_jsonschema_does_and_what_passes_can_be_shown(
    tmp_path, document
):
    judge = jsonschema.Draft202012Validator(SCHEMA)
    document["sources"] = [each for each in document["sources"] if each["workload"] == "./net"]
    path = tmp_path / "changed.json"
    for place in places(document):
        for value in (MISSING, None, True, -1, 1.5, "", "\ud800\x1b", [], {}):
            candidate = changed(document, place, value)
            path.write_text(json.dumps(candidate))
            assert fits_the_format(path) == judge.is_valid(candidate), (place, value)
            if judge.is_valid(candidate) and not {"catalog", "catalogs"} & set(place):
                matrix = Matrix.of(read_matrix_file(path))
                assert all(form(matrix).encode() for form in FORMS.values()), (place, value)


def test_thousands_of_sweeps_share_one_catalog():
    catalog = frozenset(f"sm__{number}" for number in range(3100))
    sources = [source(day, "ok", column=ORIN, catalog=catalog) for day in range(1, 3400)]
    Path("many.json").write_text(as_json(sources))
    assert len(read_matrix_file(Path("many.json"))) == 3399


def test_a_file_that_could_not_be_read_is_not_written(lab, monkeypatch):
    make_sweep(lab / "again", {"ipc": "ok"}, board="nano", l4t="32.5.1")
    monkeypatch.setattr(exchange, "MOST_SOURCES", 4)
    assert "Add --latest" in sweeper("matrix", lab, "-o", "m.json", exits=2).err
    assert not Path("m.json").exists()
    assert read_matrix_file(write_matrix_files([lab], lab)[-1])


@pytest.mark.parametrize(
    ("evidence", "typed", "expected"),
    [
        ("reported", ("Jetson TX2", "R32.7.1", " NVPROF"), ("tx2", "32.7.1", "nvprof")),
        ("reported", ("Orin AGX 64GB", "", "ncu"), ("agx-orin", "", "ncu")),
        ("reported", ("Our Carrier", "", "ncu"), ("Our Carrier", "", "ncu")),
        ("measured", ("TX2", "", "nvprof"), ("TX2", "", "nvprof")),
    ],
)
def test_a_report_joins_its_boards_column_however_it_is_typed(tmp_path, evidence, typed, expected):
    report = {"id": "a", "evidence": evidence, "results": [], **Column(*typed)._asdict()}
    path = tmp_path / "report.json"
    path.write_text(json.dumps({"format": "sweeper-matrix", "version": 1, "sources": [report]}))
    assert [each.column for each in read_matrix_file(path)] == [expected]

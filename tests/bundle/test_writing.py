import json
from dataclasses import replace
from zipfile import ZipFile

import pytest

from sweeper.bundle.case import cases_of
from sweeper.bundle.workload import sha256_of
from sweeper.bundle.writer import write_bundle
from sweeper.errors import InputError
from sweeper.journal.journal import Journal
from sweeper.journal.records import End, Start
from sweeper.model.attempt import Outcome, Purpose
from sweeper.model.setup import Scope
from sweeper.model.workaround import APPLICATION_REPLAY, Workaround
from sweeper.results.discovery import open_sweep
from tests.bundle.conftest import MIXED, read_bundle
from tests.in_process import sweeper
from tests.sweeps import add_attempt, make_sweep, metric_log


def report_of(bundle):
    return (bundle / "REPORT.md").read_text()


def test_the_report_answers_what_support_would_ask(make_bundle, project):
    report = report_of(make_bundle(["./app", "two words"]))
    for fact in (
        "# nvprof freezes the board when it collects `flop_count_sp` (tx2, L4T 32.7.1)",
        "**3 of 3**",
        "\nnvprof --csv --metrics flop_count_sp ./app 'two words'\n",
        "- JetPack: `4.6.1`\n- CUDA: `10.2`\n- Profiler: `nvprof 10.2.300`",
        "- Power mode: unknown",
        "Reset reason: `TEGRA_WATCHDOG`",
        "nvgpu: channel timed out",
        "the most similar first: `flop_count_dp`, `ipc`.",
        sha256_of(project / "app"),
        "Nothing was replaced",
    ):
        assert fact in report
    assert "SIMULATED" not in report


@pytest.mark.parametrize(
    ("tries", "said"),
    [
        (["timeout", "ok"], "hung, and was killed after 1m, in **1 of 2** tries"),
        (["error"], "failed in **1 of 1** try"),
        (["timeout", "freeze", "timeout"], "In 2 of those it only hung"),
    ],
)
def test_each_kind_of_failure_is_told_as_it_was(make_bundle, tries, said):
    assert said in report_of(make_bundle(outcomes={"flop_count_sp": tries}))


def test_the_hit_rate_counts_what_failed_during_salvage(tmp_path):
    directory = make_sweep(tmp_path / "sweep", {"bad": ["timeout"] * 2})
    with Journal(directory) as journal:
        swept = len(journal.history.by_number)
        journal.append(
            Start(swept + 1, Purpose.SALVAGE, ("bad",), scope={"replay_mode": "application"})
        )
        journal.append(End(swept + 1, Outcome.TIMEOUT))
    write_bundle(cases_of(open_sweep(directory)), tmp_path / "bundle")
    report = report_of(tmp_path / "bundle")
    assert "**3 of 3**" in report
    assert "other filters or replay modes" in report
    assert f"raw files in `evidence/{swept:04d}-timeout/`" in report


def test_a_simulated_board_is_marked(make_bundle):
    bundle = make_bundle(board="simulated-tx2")
    assert report_of(bundle).startswith("# SIMULATED")
    assert "simulated" in (bundle / "repro.sh").read_text()


def test_nothing_private_is_in_any_file(make_case, tmp_path):
    case = make_case(
        ["/home/zelda/bin/app", "--api-key", "open sesame", "/home/zelda/in.bin"],
        config={"env": {"HF_TOKEN": "swordfish99", "MODE": "fast"}, "host": "zelda@10.9.8.7"},
        hostname="hyrule",
        user="zelda",
        home="/home/zelda",
        kernel="4.9.253-hyrule",
    )
    leak = "zelda@hyrule:/home/zelda 10.9.8.7 swordfish99\n"
    for name in ("stderr.txt", "pstore.txt"):
        (case.sweep.folder(case.failure.example).path / name).write_text("x\n" * 2**19 + leak)
    (case.sweep.folder(case.failure.example).path / "on-hyrule.log").write_text("x")
    write_bundle([case], tmp_path / "bundle")
    texts = "".join(path.read_text() for path in (tmp_path / "bundle").rglob("*") if path.is_file())
    write_bundle([case], tmp_path / "zelda.zip")
    with ZipFile(tmp_path / "zelda.zip") as archive:
        texts += "".join(name + archive.read(name).decode() for name in archive.namelist())
    for private in ("zelda", "hyrule", "10.9.8.7", "swordfish", "sesame"):
        assert private not in texts
    assert "home paths, host names, secrets, user names" in report_of(tmp_path / "bundle")
    assert read_bundle(tmp_path / "bundle").workload.env == {"HF_TOKEN": "REDACTED", "MODE": "fast"}


def test_a_log_cannot_leave_its_block(make_case, tmp_path):
    case = make_case()
    (case.sweep.folder(case.failure.example).path / "stderr.txt").write_text(
        "```\n<b>\x1b[2J\u202e\n"
    )
    write_bundle([case], tmp_path / "bundle")
    assert "````text\n```\n<b>\\x1b[2J\\u202e\n````" in report_of(tmp_path / "bundle")


def test_the_workload_goes_in_only_when_asked(make_case, project, tmp_path):
    (tmp_path / "weights.bin").write_bytes(b"\0\1")
    case, bundle = make_case([str(project / "app"), "../weights.bin"]), tmp_path / "bundle"
    write_bundle([case], bundle, include_workload=True)
    assert read_bundle(bundle).workload.argv == ("./app", "./weights.bin")
    assert (bundle / "workload/weights.bin").read_bytes() == b"\0\1"
    write_bundle([case], bundle)
    assert not (bundle / "workload").exists()


def test_a_workload_that_has_changed_is_not_included(make_case, project, tmp_path):
    case = make_case()
    (project / "app").write_text("another build")
    with pytest.raises(InputError, match="has changed"):
        write_bundle([case], tmp_path / "bundle", include_workload=True)
    assert not (tmp_path / "bundle").exists()


def test_other_files_are_never_overwritten(make_case, project, tmp_path):
    case = make_case(outcomes={"flop_count_sp": "freeze", "ipc": "error"})
    write_bundle(cases_of(case.sweep, ["IPC"]), tmp_path / "bundle")
    for taken in (project, project / "app", tmp_path / "bundle", case.sweep.directory.path):
        with pytest.raises(InputError, match="already holds"):
            write_bundle([case], taken)


@pytest.mark.parametrize(
    ("metrics", "said"),
    [
        (["ipc"], "verdict is ok.\nThese failed: bad"),
        (["later"], "sweeper resume"),
        (["bda"], "no metric 'bda'.\nThese failed: bad"),
        (["bad", "ipc"], "ipc has no failure"),
        (["i*"], "No metric that matches 'i.' has failed"),
    ],
)
def test_only_a_failure_has_a_bundle(tmp_path, metrics, said):
    sweep = open_sweep(make_sweep(tmp_path, {"ipc": "ok", "bad": "error", "later": "pending"}))
    with pytest.raises(InputError, match=said):
        cases_of(sweep, metrics)


@pytest.mark.parametrize("asked", [["b"], ["b", "a"], ["[ab]"], []])
def test_a_combination_is_found_by_any_of_its_metrics(tmp_path, asked):
    directory = make_sweep(tmp_path / "sweep", dict.fromkeys("abc", "ok"))
    with Journal(directory) as journal:
        batch = add_attempt(journal, "abc", "freeze")
        add_attempt(journal, "ab", "freeze", purpose="combination", parent=batch)
        add_attempt(journal, "ac", "ok", metric_log({}), purpose="combination", parent=batch)
    write_bundle(cases_of(open_sweep(directory), asked), tmp_path / "bundle")
    assert "--metrics a,b ./app" in report_of(tmp_path / "bundle")
    assert "It is the combination that fails" in report_of(tmp_path / "bundle")


def test_the_standard_workload_comes_with_its_source(make_bundle):
    bundle = make_bundle(["./probe"], config={"probe": True})
    assert "__global__" in (bundle / "probe.cu").read_text()
    assert "\nnvcc " in report_of(bundle)


@pytest.mark.parametrize(
    ("asked", "chosen"),
    [
        ("", "flop_count_sp flop_count_sp_add shared_efficiency gld_efficiency"),
        ("FLOP*", "flop_count_sp flop_count_sp_add"),
        ("gld_efficiency flop_count_sp", "flop_count_sp gld_efficiency"),
        ("*efficiency shared_efficiency", "shared_efficiency gld_efficiency"),
    ],
)
def test_a_list_or_a_glob_picks_failures_the_worst_first(make_case, asked, chosen):
    cases = cases_of(make_case(outcomes=MIXED).sweep, asked.split())
    assert [case.name for case in cases] == chosen.split()


def test_a_sweep_without_a_failure_has_no_bundle(tmp_path):
    with pytest.raises(InputError, match="Nothing failed"):
        cases_of(open_sweep(make_sweep(tmp_path)))


def test_a_sweep_that_skipped_a_freezer_points_to_the_one_that_ran_it(tmp_path):
    with pytest.raises(InputError, match="This one skipped m: "):
        cases_of(open_sweep(make_sweep(tmp_path, {"ipc": "ok", "m": "skipped"})))


def test_of_a_folder_of_sweeps_those_with_a_failure_are_named(tmp_path):
    make_sweep(tmp_path / "lab/sound")
    repro = ["repro", tmp_path / "lab", "-o", tmp_path / "bug.zip"]
    assert sweeper(*repro, exits=2).err.endswith("None has a failure.\n")
    frozen = make_sweep(tmp_path / "lab/frozen", {"m": "freeze"})
    assert sweeper(*repro, exits=2).err.endswith(f"Name one with a failure: {frozen}\n")


def test_several_failures_share_one_report(make_bundle):
    bundle = make_bundle(outcomes=MIXED)
    report = report_of(bundle)
    assert report.startswith("# nvprof freezes the board, hangs or fails when it collects any of 4")
    assert "| `flop_count_sp_add` | froze | **2 of 3** | `evidence/0007-freeze/` |" in report
    assert "| `shared_efficiency` | timed out after 1m | **1 of 1** |" in report
    assert "- For `flop_count_sp`, `flop_count_sp_add`:\n  - What was seen" in report
    for once in ("Reset reason", "- JetPack", "nvgpu: channel timed out", "## Reproduce it"):
        assert report.count(once) == 1
    assert "same verdict" not in report
    assert (bundle / "evidence/0007-freeze").is_dir()


def test_a_report_of_many_failures_fits_in_a_post(make_bundle):
    outcomes = {"flop_count_sp": "freeze", **{f"metric_{n}": "error" for n in range(40)}}
    report = report_of(make_bundle(outcomes=outcomes))
    assert "lists the other 11" in report
    assert len(report) < 8000


def test_only_several_failures_need_the_second_format(make_case, tmp_path):
    sweep = make_case(outcomes=MIXED).sweep
    write_bundle(cases_of(sweep, ["flop_count_sp"]), tmp_path / "bundle")
    one = json.loads((tmp_path / "bundle/manifest.json").read_text())
    assert (one["format"], one["metrics"], one["hits"]) == (1, ["flop_count_sp"], 2)
    write_bundle(cases_of(sweep), tmp_path / "bundle")
    several = json.loads((tmp_path / "bundle/manifest.json").read_text())
    assert (several["format"], len(several["failures"])) == (2, 4)


def test_a_replay_has_the_narrow_filter_only_where_its_failures_share_it(make_bundle):
    manifest = read_bundle(make_bundle(outcomes=MIXED))
    first, second, *others = manifest.failures
    narrowed = [replace(each, scope=Scope("saxpy")) for each in (first, second)]
    manifest = manifest.with_failures([*narrowed, *others])
    assert (manifest.scope, manifest.only(["flop*"]).scope) == (Scope(), Scope("saxpy"))
    with pytest.raises(InputError, match="no failure of 'ipc'"):
        manifest.only(["flop*", "ipc"])


@pytest.mark.parametrize(
    ("workaround", "said"),
    [
        (APPLICATION_REPLAY, "Application replay (`--replay-mode application`)"),
        (Workaround(("__pool__",)), "Profiling every kernel but `__pool__`"),
    ],
)
def test_the_report_names_a_known_workaround(make_case, tmp_path, workaround, said):
    sweep = make_case(outcomes=MIXED).sweep
    found = sweep.findings["flop_count_sp"]
    sweep.findings["flop_count_sp"] = replace(found, workaround=workaround)
    write_bundle(cases_of(sweep), tmp_path / "bundle")
    assert f"- For `flop_count_sp`:\n  - {said} avoids it." in report_of(tmp_path / "bundle")

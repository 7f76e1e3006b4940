import pytest

from sweeper.bundle.case import Case
from sweeper.bundle.reader import read_bundle
from sweeper.bundle.workload import sha256_of
from sweeper.bundle.writer import write_bundle
from sweeper.errors import InputError
from sweeper.journal.journal import Journal
from sweeper.results.discovery import open_sweep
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
    write_bundle(case, tmp_path / "bundle")
    texts = "".join(path.read_text() for path in (tmp_path / "bundle").rglob("*") if path.is_file())
    for private in ("zelda", "hyrule", "10.9.8.7", "swordfish", "sesame"):
        assert private not in texts
    assert "home paths, host names, secrets, user names" in report_of(tmp_path / "bundle")
    assert read_bundle(tmp_path / "bundle").workload.env == {"HF_TOKEN": "REDACTED", "MODE": "fast"}


def test_a_log_cannot_leave_its_block(make_case, tmp_path):
    case = make_case()
    (case.sweep.folder(case.failure.example).path / "stderr.txt").write_text(
        "```\n<b>\x1b[2J\u202e\n"
    )
    write_bundle(case, tmp_path / "bundle")
    assert "````text\n```\n<b>\\x1b[2J\\u202e\n````" in report_of(tmp_path / "bundle")


def test_the_workload_goes_in_only_when_asked(make_case, project, tmp_path):
    (tmp_path / "weights.bin").write_bytes(b"\0\1")
    case, bundle = make_case([str(project / "app"), "../weights.bin"]), tmp_path / "bundle"
    write_bundle(case, bundle, include_workload=True)
    assert read_bundle(bundle).workload.argv == ("./app", "./weights.bin")
    assert (bundle / "workload/weights.bin").read_bytes() == b"\0\1"
    write_bundle(case, bundle)
    assert not (bundle / "workload").exists()


def test_a_workload_that_has_changed_is_not_included(make_case, project, tmp_path):
    case = make_case()
    (project / "app").write_text("another build")
    with pytest.raises(InputError, match="has changed"):
        write_bundle(case, tmp_path / "bundle", include_workload=True)
    assert not (tmp_path / "bundle").exists()


def test_other_files_are_never_overwritten(make_case, project, tmp_path):
    case = make_case(outcomes={"flop_count_sp": "freeze", "ipc": "error"})
    write_bundle(Case(case.sweep, ["IPC"]), tmp_path / "bundle")
    for taken in (project, project / "app", tmp_path / "bundle", case.sweep.directory.path):
        with pytest.raises(InputError, match="already holds"):
            write_bundle(case, taken)


@pytest.mark.parametrize(
    ("metrics", "said"),
    [
        (["ipc"], "verdict is ok.\nThese failed: bad"),
        (["later"], "sweeper resume"),
        (["bda"], "no metric 'bda'.\nThese failed: bad"),
        (["bad", "ipc"], "no failing combination"),
    ],
)
def test_only_a_failure_has_a_bundle(tmp_path, metrics, said):
    sweep = open_sweep(make_sweep(tmp_path, {"ipc": "ok", "bad": "error", "later": "pending"}))
    with pytest.raises(InputError, match=said):
        Case(sweep, metrics)


@pytest.mark.parametrize("asked", [["b"], ["b", "a"]])
def test_a_combination_is_found_by_any_of_its_metrics(tmp_path, asked):
    directory = make_sweep(tmp_path / "sweep", dict.fromkeys("abc", "ok"))
    with Journal(directory) as journal:
        batch = add_attempt(journal, "abc", "freeze")
        add_attempt(journal, "ab", "freeze", purpose="combination", parent=batch)
        add_attempt(journal, "ac", "ok", metric_log({}), purpose="combination", parent=batch)
    write_bundle(Case(open_sweep(directory), asked), tmp_path / "bundle")
    assert "--metrics a,b ./app" in report_of(tmp_path / "bundle")
    assert "It is the combination that fails" in report_of(tmp_path / "bundle")


def test_the_standard_workload_comes_with_its_source(make_bundle):
    bundle = make_bundle(["./probe"], config={"probe": True})
    assert "__global__" in (bundle / "probe.cu").read_text()
    assert "\nnvcc " in report_of(bundle)

from tests import preloaded
from tests.analysis.logs import call, imported, trace_log, work
from tests.sweeps import make_sweep


def report(*arguments, cwd):
    return preloaded.run("report", *arguments, cwd=cwd)


def test_it_rebuilds_the_latest_sweep_and_is_silent_about_memory_that_it_lacks(tmp_path):
    directory = make_sweep(tmp_path / "logs/night", state=None)
    result = report(cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "Wrote logs/night/report.html\n")
    assert (directory / "report.html").exists()
    assert "ipc" in (directory / "dataset.csv").read_text()


def test_the_short_form_of_memory_traffic(tmp_path):
    values = {"l2_tex_read_transactions": {"a[bold]()": 1024, "b()": 16}}
    make_sweep(tmp_path / "night", values=values, board="simulated-tx2")
    printed = report("night", cwd=tmp_path).stdout
    assert "Memory traffic of 2 kernels, over the profiled launches (simulated)\n" in printed
    assert "  L2 to L1                    65 KiB  derived\n" in printed


def test_it_warns_of_traces_printed_apart(tmp_path):
    imported(tmp_path, trace_log(call("cudaFree", 0, 9, 1)), trace_log(work("k()", 0, 5, 1)))
    assert "cannot be aligned exactly" in report("sweep", cwd=tmp_path).stderr


def test_a_directory_without_a_sweep_is_refused(tmp_path):
    result = report(".", cwd=tmp_path)
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "is no sweep directory" in result.stderr

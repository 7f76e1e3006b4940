"""The numbers that a workload prints."""

import pytest

from sweeper.agent.capture import StreamSender
from sweeper.config.load import load_settings, parse_flags
from sweeper.errors import InputError
from sweeper.journal.directory import AttemptFolder
from sweeper.results.captured import read_captures, shorten, without_slow

FPS = r"fps: (\S+)"


@pytest.fixture
def folder(tmp_path):
    return AttemptFolder(tmp_path)


def captured(folder, stdout=None, pattern=FPS):
    if stdout is not None:
        folder.stdout.write_bytes(stdout if isinstance(stdout, bytes) else stdout.encode())
    values, notes = read_captures(folder, {"fps": pattern})
    return [(each.value, each.flag) if each.flag else each.value for each in values], notes


@pytest.mark.parametrize(
    ("printed", "number"),
    [
        *[("12", 12), ("-3.5", -3.5), ("+.5", 0.5), ("7.", 7), ("12.5.", 12.5), ("1.250", 1.25)],
        *[("1.2e+03", 1200), ("1E-003", 0.001), ("2.e3", 2000), ("98.5%", 98.5), ("0", 0)],
        *[("1,234", 1234), ("1,234,567.5", 1234567.5), ("1_000", 1000), ("12,5", 12.5)],
        *[("0,125", 0.125), ("3,1416", 3.1416), ("\u22122", -2), ("9" * 20, 10**20 - 1)],
    ],
)
def test_numbers_as_programs_print_them(folder, printed, number):
    assert captured(folder, f"fps: {printed}\n") == ([number], [])


@pytest.mark.parametrize(
    "printed",
    [
        "fps: 12.5",
        "fps: 12.5\r\n",
        "\x1b[1;32mfps:\x1b[0m \x1b[38:5:2m12.5\x1b(B\x1b[m\n",
        "loading\r\x1b[2K\x1b]0;title\afps: 12.5\r",
        b"\xff\xfe\0\nfps: 12.5\n",
    ],
)
def test_colours_returns_and_stray_bytes_change_nothing(folder, printed):
    assert captured(folder, printed, r"^fps: ([\d.]+)$") == ([12.5], [])


@pytest.mark.parametrize("printed", ["nan", "inf", "n/a", "1.2.3", "1e999", "..."])
def test_what_is_no_number_gives_no_value_and_no_earlier_one(folder, printed):
    note = f"--capture fps has no value: it found {printed!r}, which is no number."
    assert captured(folder, f"fps: 5\nfps: {printed}\n") == ([], [note])


def test_no_match_is_said(folder):
    assert captured(folder) == captured(folder, "FPS 5\n")
    assert captured(folder)[1] == [
        f"--capture fps has no value: nothing in the output matches {FPS}"
    ]


def test_the_last_match_counts_and_stderr_only_where_stdout_has_none(folder):
    folder.stderr.write_text("fps: 1\rfps: 2\r")
    several = "--capture fps matches more than once. The last match counts."
    assert captured(folder, "starting\n") == ([2], [several])
    assert captured(folder, "fps: 3\n") == ([3], [])


@pytest.mark.parametrize("pattern", [r"(fps|rate): (\d+(\.\d+)?)", r"(\d+) Hz|fps: ([\d.]+)"])
def test_the_first_group_with_a_number_counts(folder, pattern):
    assert captured(folder, "fps: 2.5\n", pattern) == ([2.5], [])


@pytest.mark.parametrize(
    ("printed", "pattern", "taken"),
    [("1.5e+03", r"^([\d.]+)", 1.5), ("1,500.5", r"^([\d.]+)", 1), ("2.5 fps", r"(\d+) fps", 5)],
)
def test_a_pattern_that_cuts_a_number_is_flagged(folder, printed, pattern, taken):
    values, notes = captured(folder, printed, pattern)
    assert values == [(taken, "partial_match")]
    assert "only a part of a longer number" in notes[0]


@pytest.mark.parametrize("limit", [0, 30, 1000])
@pytest.mark.parametrize("before", [0, 243, 1200, 2150, 2400])
def test_a_figure_outlasts_the_limit_on_output(folder, limit, before):
    folder.stdout.write_text(
        "fps: 1\n" + "x\n" * before + "fps: 1234.5\n" + "y\n" * (2400 - before)
    )
    shorten(folder.stdout, limit, [FPS])
    assert folder.stdout.stat().st_size < limit + 70
    assert captured(folder)[0] == [1234.5]


def test_half_a_number_at_the_agents_cut_is_not_taken(folder):
    sent = bytearray()
    stream = StreamSender("stdout", 16, lambda name, offset, data: sent.extend(data))
    stream.add(b"fps: 123456\n" + b"x" * 100 + b"not fps: 78\n")
    stream.finish()
    assert sent.startswith(b"fps: 123\n")
    assert captured(folder, bytes(sent))[0] == []


@pytest.mark.parametrize(
    ("typed", "fix"),
    [
        (["fps"], "Give a name of one word and a pattern"),
        ([r"=(\d+)"], "Give a name of one word"),
        ([r"fps=(\d+"], "It is no regular expression"),
        ([r"fps=fps \d+"], "Put parentheses around the number of fps"),
        ([r"wall_time=(\d+)"], "a figure of its own called wall_time"),
        ([r"power.mine=(\d+)"], "a figure of its own called power.mine"),
        ([r"a=(\d)", r"a=x(\d)"], "a is given twice"),
    ],
)
def test_a_pattern_that_cannot_work_is_refused(typed, fix):
    with pytest.raises(InputError) as refusal:
        parse_flags({"capture": typed})
    assert fix in refusal.value.fix


def test_captures_of_a_file_and_of_flags_add_up(tmp_path):
    config = tmp_path / "sweep.yaml"
    config.write_text("capture: {qps: 'Throughput: ([\\d.]+)', ms: 'old(.)'}\n")
    settings = load_settings(config, {"capture": [r"ms=mean=(\d+)"]})
    assert settings["capture"] == {"qps": r"Throughput: ([\d.]+)", "ms": r"mean=(\d+)"}


def test_a_pattern_that_would_search_for_ever_is_given_up(folder):
    folder.stdout.write_text("fps: 12.5\n" + "1" * 80 + "\n")
    patterns = {"endless": r"((?:\d+)+) ms", "fps": FPS}
    assert without_slow(folder, patterns, limit_s=0.2) == [FPS]
    [value], [note] = read_captures(folder, patterns)
    assert (value.metric, value.value) == ("fps", 12.5)
    assert note.startswith("--capture endless has no value: its search was given up")

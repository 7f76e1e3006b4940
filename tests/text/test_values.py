import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweeper.config.options import OPTIONS
from sweeper.text import values
from sweeper.text.words import format_duration


@pytest.mark.parametrize(
    "typed", ["90", "90s", "1m30s", "1m 30s", "1.5m", " 90 Seconds ", "1.5min"]
)
def test_durations_that_mean_the_same(typed):
    assert values.duration_s(typed) == 90


@pytest.mark.parametrize(
    "typed", ["", "0", "-5", "1h30", "1:30", "1,5m", "soon", "nan", "inf", "1e3", "9" * 400]
)
def test_an_unclear_duration_is_refused(typed):
    with pytest.raises(ValueError, match="Give a duration"):
        values.duration_s(typed)


@pytest.mark.parametrize("typed", ["0.5s", "45s", "1m30s", "8h", "2h5m"])
def test_a_formatted_duration_reads_back(typed):
    assert format_duration(values.duration_s(typed)) == typed


@pytest.mark.parametrize(
    ("typed", "size"), [("512", 512), ("2k", 2048), ("200 MB", 200 << 20), ("1.5GiB", 3 << 29)]
)
def test_sizes(typed, size):
    assert values.size_bytes(typed) == size


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("./app 'two words' 100% $HOME", ("./app", "two words", "100%", "$HOME")),
        ("./app \\\n  -n 3", ("./app", "-n", "3")),
        ("./app \\ -n 3", ("./app", "-n", "3")),
        ("./my\\ app", ("./my app",)),
        ("sh -c './app | tee log; true'", ("sh", "-c", "./app | tee log; true")),
        ('./app ">" \\; a|b gemm<float>', ("./app", ">", ";", "a|b", "gemm<float>")),
        (["./app", ">", "a b"], ("./app", ">", "a b")),
    ],
)
def test_commands(line, words):
    assert values.words(line) == words


@pytest.mark.parametrize("line", ["./app < in", "./app 2>log", "a | b", "cd x && a", "cd x; a"])
def test_shell_syntax_is_not_passed_as_arguments(line):
    with pytest.raises(ValueError, match="No shell runs it"):
        values.words(line)


def test_variables():
    assert values.variables(["A=1=2", "B="]) == values.variables({"A": "1=2", "B": ""})
    assert values.variables("A=1=2") == {"A": "1=2"}


@pytest.mark.parametrize(
    ("parse", "typed"),
    [
        (values.variables, "A"),
        (values.variables, "A = 1"),
        (values.variables, {"A": ["1"]}),
        (values.size_bytes, "9" * 400),
        (values.pattern, "*gemm"),
        (values.pattern, "a{99999999999}"),
        (values.count, "-1"),
        (values.count, "1.000"),
        (values.boolean, "maybe"),
        (values.words, "'open"),
        (values.text, "a\0b"),
    ],
)
def test_bad_values(parse, typed):
    with pytest.raises(ValueError):
        parse(typed)


@pytest.mark.parametrize("typed", ["off", "None", "false", "no"])
def test_any_no_turns_a_limit_off(typed):
    assert OPTIONS["trace"].parse(typed) is None
    assert OPTIONS["budget"].parse(typed) is None


def test_no_timeout_is_not_taken_for_auto():
    with pytest.raises(ValueError):
        OPTIONS["timeout"].parse("off")


@pytest.mark.filterwarnings("ignore::FutureWarning")
@settings(max_examples=60, deadline=None, database=None)
@given(st.recursive(st.text(), lambda raw: st.lists(raw) | st.dictionaries(st.text(), raw)))
def test_a_parser_can_only_fail_with_advice(raw):
    for option in OPTIONS.values():
        try:
            option.parse(raw)
        except ValueError as error:
            assert str(error)

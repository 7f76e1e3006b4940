"""The commands of the guides work, and print what the guides show."""

import re

import pytest
import typer

from sweeper.campaign.config import read_config
from sweeper.cli.main import _app
from sweeper.config.options import OPTIONS
from sweeper.config.yaml_file import Entry
from sweeper.data.hazards import REPORTED_FREEZES
from sweeper.journal.journal import read_history
from sweeper.model.attempt import Outcome, Purpose
from tests.docs.pages import REAL_BOARD, REPOSITORY, Block, blocks_of, examples_of, first_difference
from tests.docs.shell import arguments_in, paste
from tests.in_process import table

GUIDES = sorted((REPOSITORY / "docs/guides").glob("*.md"))
README = REPOSITORY / "README.md"


def assert_shown(shown, printed):
    difference = first_difference(shown, printed)
    if difference is not None:
        pytest.fail(f"The page shows:\n{difference}\n\nThe output is:\n{printed}", pytrace=False)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda path: path.stem)
def test_a_reader_without_a_board_gets_what_is_shown(guide, tmp_path):
    examples = [example for example in examples_of(guide) if not example.needs_a_board]
    assert examples

    results = paste([example.commands for example in examples], tmp_path)

    for example, result in zip(examples, results):
        assert result.failures == example.failures, example.commands + result.printed
        assert "Traceback" not in result.printed
        assert_shown(example.shown, result.printed)


@pytest.mark.parametrize("page", [README, *GUIDES], ids=lambda path: path.stem)
def test_the_commands_for_a_real_board_are_valid(page, tmp_path):
    blocks = [block.text for block in blocks_of(page)]
    commands = "".join(text for text in blocks if text.startswith(REAL_BOARD))
    assert commands
    # The reader is told to delete this line from a config.
    written = re.sub(r"(?m)^simulate:.*\n", "", "".join(blocks))
    configs = dict(re.findall(r"(?s)cat > (\S+\.yaml) <<'END'\n(.*?)END\n", written))

    for name, *arguments in arguments_in(commands):
        command = typer.main.get_command(_app(name)).commands[name]
        given = command.make_context(name, arguments).params
        if name in ("run", "doctor"):
            file = None
            if given["config_file"]:
                (tmp_path / "config.yaml").write_text(configs[str(given["config_file"])])
                file = Entry.load(tmp_path / "config.yaml")
            flags = {key: given[key] for key in OPTIONS if key in given}
            flags.update({key: list(each) for key, each in flags.items() if type(each) is tuple})
            _, warnings = read_config(file, flags)
            assert warnings == []


def demo_in_the_readme(board, number, home):
    """Run a demo, check it against that sample of the README, and give its output and sweep."""
    samples = [block for block in blocks_of(README) if block.kind == "text"]

    (result,) = paste([f"sweeper demo --board {board}\n"], home)

    assert result.failures == []
    assert_shown(Block("text", f"...\n{samples[number].text}..."), result.printed)
    (journal,) = home.glob("logs/*/journal.jsonl")
    return result.printed, journal.parent


def not_ok(sweep):
    verdicts = table(sweep / "verdicts.csv", "metric", "verdict")
    return {metric: verdict for metric, verdict in verdicts if verdict != "ok"}


def test_the_demo_names_the_six_freezers_and_is_marked_simulated(tmp_path):
    printed, sweep = demo_in_the_readme("tx2", 0, tmp_path)

    assert not_ok(sweep) == dict.fromkeys(REPORTED_FREEZES, "freeze")
    assert "Simulated sweep finished" in printed
    assert all("simulated" in row["flags"] for row in table(sweep / "dataset.csv"))
    assert "simulated" in (sweep / "report.html").read_text()
    collected = [each for each in read_history(sweep).attempts if each.purpose is Purpose.COLLECT]
    assert [each.outcome for each in collected[-12:]] == [Outcome.FREEZE] * 12


def test_the_demo_of_an_orin_says_that_its_freeze_is_made_up(tmp_path):
    printed, sweep = demo_in_the_readme("orin-nano", 1, tmp_path)

    assert "made up" in printed
    assert not_ok(sweep) == {"smsp__sass_thread_inst_executed_op_ffma_pred_on.sum": "freeze"}
    assert "gelu" in (sweep / "shapes.csv").read_text()


def test_a_page_cannot_make_the_test_sweep_this_machine(tmp_path):
    (result,) = paste(["sweeper run --dry-run --watchdog off -- true\n"], tmp_path)
    assert result.failures == [99]


@pytest.mark.parametrize(
    ("kind", "shown", "printed", "agree"),
    [
        ("text", "a\n...\nc", "a\nb\nb\nc", True),
        ("text", "...\nb\nc", "b\na\nb\nc", True),
        ("text", "a\nc", "a\nb\nc", False),
        ("text", "a", "a\nb", False),
        ("text", "b\n...", "a\nb", False),
        ("text", "ok  in ... of 2", "ok in 1 try of 2", True),
        ("text", "2 ok in 0.05s", "2 ok in 1m5s", True),
        ("text", "2 ok in 0.05s", "3 ok in 0.05s", False),
        ("text", "logs/20270104-220000", "logs/20280229-010203", True),
        ("text", "gemm 2.3 ms", "gemm 2.4 ms", False),
        ("text varies", "4 19.1 (0.3%)", "4 19 (1.2%)", True),
        ("text varies", "4 19.1 (0.3%)", "1 19.1 (0.3%)", False),
    ],
)
def test_only_what_changes_between_runs_is_matched_loosely(kind, shown, printed, agree):
    assert (first_difference(Block(kind, shown), printed) is None) == agree

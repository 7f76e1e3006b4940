"""Read the examples of a Markdown page, and compare the output that it shows with the real one.

A `sh` block holds commands, and a `text` block right after it holds what they print. A command
that ends in `# exits 1` must exit with that code. A block whose first line is `# Real board` is
never run.

In the output, a line of `...` stands for any lines, and `...` within a line for any text. Words
and numbers must be the same, except for durations, dated names and process ids. In a block that
opens with `text varies`, a number with a decimal point stands for any number.
"""

import re
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).parents[2]
REAL_BOARD = "# Real board"
ELLIPSIS = "..."

FENCED = re.compile(r"^```(?P<kind>.*)\n(?P<text>(?:.*\n)*?)```$", re.MULTILINE)
_CHANGING = {
    # sweeper writes its own durations without a space, and a kernel's simulated time with one.
    "DURATION": r"(?<![\w.])(\d+(\.\d+)?[hms])+(?!\w)",
    "DATE": r"\d{8}-\d{6}|\d{4}-\d\d-\d\d",
    "PID": r"(?<=process )\d+",
}


class Block(NamedTuple):
    kind: str
    text: str


class Example(NamedTuple):
    commands: str
    shown: Block

    @property
    def needs_a_board(self):
        return self.commands.startswith(REAL_BOARD)

    @property
    def failures(self):
        """The exit code of each command that is said to fail."""
        return [int(code) for code in re.findall(r"# exits (\d+)$", self.commands, re.MULTILINE)]


ANY_OUTPUT = Block("text", ELLIPSIS)


def blocks_of(page):
    return [Block(*found) for found in FENCED.findall(page.read_text(encoding="utf-8"))]


def examples_of(page):
    examples = []
    for block in blocks_of(page):
        if block.kind == "sh":
            examples.append(Example(block.text, ANY_OUTPUT))
        elif block.kind.startswith("text"):
            last = examples[-1]
            assert last.shown is ANY_OUTPUT and not last.needs_a_board, f"nothing prints {block}"
            examples[-1] = last._replace(shown=block)
    return examples


def first_difference(shown, printed):
    """Give the first line of a block that the real output does not bear out, or else None."""
    lines = [_steady(line) for line in printed.splitlines()]
    places = {0}  # Where in the real output the block's next line may stand.
    for line in shown.text.splitlines():
        if line.strip() == ELLIPSIS:
            places = set(range(min(places), len(lines) + 1))
            continue
        pattern = re.escape(_steady(line)).replace(re.escape(ELLIPSIS), ".*")
        if shown.kind == "text varies":
            pattern = re.sub(r"\d+\\\.\d+", "[0-9.]+", pattern)
        places = {at + 1 for at in places if at < len(lines) and re.fullmatch(pattern, lines[at])}
        if not places:
            return line
    if len(lines) not in places:
        return "(the block ends before the output does)"
    return None


def _steady(line):
    """Replace what differs from run to run with its name, and ignore the width of columns."""
    for name, pattern in _CHANGING.items():
        line = re.sub(pattern, name, line)
    return " ".join(line.split())

"""Keep someone's text as text: on a terminal, in Markdown and in a shell script."""

from __future__ import annotations

import re
import shlex
from typing import Callable, Iterable, Mapping


def visible(text: str) -> str:
    """One line, on which no character hides, moves or reorders another."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def code(text: str) -> str:
    """A Markdown code span."""
    ticks = _longer_ticks(text, 1)
    space = " " if "`" in text else ""
    return f"{ticks}{space}{visible(text)}{space}{ticks}"


def block(text: str) -> str:
    """A Markdown code block."""
    fence = _longer_ticks(text, 3)
    lines = (visible(line.expandtabs()) for line in text.split("\n"))
    return "\n".join([f"{fence}text", *lines, fence])


def shell_word(word: str) -> str:
    """The reporter's home directory has become `~`, which should mean the reader's."""
    return f'"$HOME"{shlex.quote(word[1:])}' if word.startswith("~/") else shlex.quote(word)


def shell_words(words: Iterable[str]) -> str:
    return " ".join(map(shell_word, words))


def command_line(
    command: Iterable[str],
    env: Mapping[str, str],
    stdin: str,
    quote: Callable[[str], str] = shell_word,
) -> str:
    variables = ["env", *(f"{name}={value}" for name, value in env.items())] if env else []
    line = " ".join(map(quote, [*variables, *command]))
    return f"{line} < {quote(stdin)}" if stdin else line


def _longer_ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])

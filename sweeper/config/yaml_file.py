"""A YAML file whose every value remembers its line, for errors that point at it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Collection, TypeVar

import yaml

from sweeper.errors import InputError, did_you_mean
from sweeper.text.files import read_text
from sweeper.text.values import Raw

T = TypeVar("T")
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)  # Copied along with a Markdown block.
_DEEPEST = 6  # An alias can contain itself.


@dataclass(frozen=True)
class Entry:
    path: Path
    node: yaml.Node
    key: str = "the config"

    @classmethod
    def load(cls, path: Path) -> Entry:
        # Text copied from a web page is often indented with no-break spaces.
        source = read_text(path, "config").replace("\u00a0", " ").rstrip("\x1a")
        source = _FENCE.sub("", source)
        try:
            node = _compose(source)
        except (yaml.YAMLError, RecursionError) as error:
            problem = getattr(error, "problem", None) or getattr(error, "reason", "too deep")
            raise InputError(
                f"{path}:{_line_of(error, source)}: not valid YAML: {problem}.",
                "Indent with spaces, and quote values that hold ': ' or begin with * or %.",
            ) from error
        if node is None or cls(path, node).is_empty:
            node = yaml.MappingNode("map", [])
        return cls(path, node)

    @property
    def is_empty(self) -> bool:
        return self.node.tag.endswith(":null")

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def error(self, cause: str, fix: str) -> InputError:
        line = self.node.start_mark.line + 1 if self.node.start_mark else 1
        return InputError(f"{self.path}:{line}: {cause}", fix)

    def mapping(self, keys: Collection[str]) -> dict[str, Entry]:
        """The entries under known keys. `max-resets` is `max_resets`; an empty value is none."""
        if not self.is_mapping:
            raise self.error(f"{self.key} is not a mapping.", "Write lines of `key: value`.")
        entries: dict[str, Entry] = {}
        inherited: dict[str, Entry] = {}
        for key_node, node in self.node.value:
            at_key = Entry(self.path, key_node)
            if key_node.value == "<<" and node.start_mark.index < self.node.start_mark.index:
                inherited.update(Entry(self.path, node, "<<").mapping(keys))
                continue
            key = str(key_node.value).strip().lower().lstrip("-").replace("-", "_")
            if key not in keys:
                raise at_key.error(f"unknown key '{key_node.value}'.", did_you_mean(key, keys))
            if key in entries:
                raise at_key.error(f"'{key}' is given twice.", "Keep one of them.")
            entries[key] = Entry(self.path, node, key)
        return {key: entry for key, entry in {**inherited, **entries}.items() if not entry.is_empty}

    def items(self) -> list[Entry]:
        if not isinstance(self.node, yaml.SequenceNode):
            raise self.error(f"{self.key} is not a list.", "Begin each item with '- '.")
        return [Entry(self.path, node, f"an item of {self.key}") for node in self.node.value]

    def parse(self, parser: Callable[[Raw], T]) -> T:
        try:
            return parser(_raw(self.node, _DEEPEST))
        except ValueError as error:
            shown = f" '{self.node.value}'" if isinstance(self.node, yaml.ScalarNode) else ""
            raise self.error(f"bad value{shown} for {self.key}.", str(error)) from error


def _compose(source: str) -> yaml.Node | None:
    """YAML forbids tabs between tokens, but JSON allows them, and editors insert them."""
    node: yaml.Node | None
    try:
        node = yaml.compose(source, yaml.SafeLoader)
    except yaml.scanner.ScannerError:
        node = yaml.compose(source.expandtabs(), yaml.SafeLoader)
    return node


def _line_of(error: Exception, source: str) -> int:
    mark = getattr(error, "problem_mark", None)
    return 1 + int(mark.line if mark else source.count("\n", 0, getattr(error, "position", 0)))


def _raw(node: yaml.Node, depth: int) -> Raw:
    if depth == 0:
        raise ValueError("It is nested too deeply.")
    if isinstance(node, yaml.SequenceNode):
        return [_raw(item, depth - 1) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): _raw(value, depth - 1) for key, value in node.value}
    # JSON writes a character beyond 16 bits as two escapes, which YAML leaves unjoined.
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

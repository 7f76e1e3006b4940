"""A YAML file whose every value remembers its line, for errors that point at it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Callable, Collection, Iterable, Mapping, TypeVar

import yaml

from sweeper.errors import InputError, did_you_mean
from sweeper.text.files import read_text
from sweeper.text.values import Raw

T = TypeVar("T")
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)  # Copied along with a Markdown block.
_DEEPEST = 6
_LARGEST_MB = 4
_MOST_WRITTEN = 50_000  # Values. PyYAML takes some 50 microseconds and 1 kB for each.
_MOST_EXPANDED = 1_000_000  # With each alias replaced by what it stands for.
_CHARACTERS_A_VALUE = 32  # A long text counts as several.


@dataclass(frozen=True)
class Entry:
    path: Path
    node: yaml.Node
    key: str = "the config"

    @classmethod
    def load(cls, path: Path) -> Entry:
        # Text copied from a web page is often indented with no-break spaces.
        source = read_text(path, "config", _LARGEST_MB).replace("\u00a0", " ").rstrip("\x1a")
        source = _FENCE.sub("", source)
        try:
            node = _compose(source)
        except _TooLarge as error:
            raise InputError(f"{path}:{error.line}: {error.cause}", error.fix) from error
        except (yaml.YAMLError, RecursionError) as error:
            problem = getattr(error, "problem", None) or getattr(error, "reason", "too deep")
            raise InputError(
                f"{path}:{_line_of(error, source)}: not valid YAML: {problem}.",
                "Indent with spaces, and quote values that hold ': ' or begin with * or %.",
            ) from error
        if node is None or cls(path, node).is_empty:
            node = yaml.MappingNode("map", [])
        return cls(path, node)

    @classmethod
    def of(cls, settings: Mapping[str, Any], origin: str) -> Entry:
        """Wrap the settings that a program gives. Their errors name the `origin`, and no line."""
        return cls(Path(origin), _node_of(settings))

    @property
    def is_empty(self) -> bool:
        return self.node.tag.endswith(":null")

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def error(self, cause: str, fix: str) -> InputError:
        line = f":{self.node.start_mark.line + 1}" if self.node.start_mark else ""
        return InputError(f"{self.path}{line}: {cause}", fix)

    def mapping(self, keys: Collection[str]) -> dict[str, Entry]:
        """Give the entries that have a value. Refuse unknown keys, but accept `max-resets`."""
        if not self.is_mapping:
            raise self.error(f"{self.key} is not a mapping.", "Write lines of `key: value`.")
        entries: dict[str, Entry] = {}
        inherited: dict[str, Entry] = {}
        for key_node, node in self.node.value:
            at_key = Entry(self.path, key_node)
            if key_node.value == "<<" and node.start_mark.index < self.node.start_mark.index:
                inherited.update(Entry(self.path, node, "<<").mapping(keys))
                continue
            typed = _key_text(key_node)
            key = typed.strip().lower().lstrip("-").replace("-", "_")
            if key not in keys:
                raise at_key.error(f"unknown key '{typed}'.", did_you_mean(key, keys))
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


class _TooLarge(InputError):
    """Valid YAML that is too large or too deeply nested to be a config."""

    def __init__(self, mark: yaml.Mark, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.line = mark.line + 1


class _Loader(yaml.SafeLoader):
    """Stops at a file that would take gigabytes, as a few lines of aliases of aliases can."""

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._written = 0
        self._sizes: dict[yaml.Node, int] = {}  # Of each finished node, with its aliases expanded.

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        mark = self.peek_event().start_mark  # type: ignore[no-untyped-call]
        self._written += 1
        if self._written > _MOST_WRITTEN:
            cause = f"it holds more than {_MOST_WRITTEN:,} values."
            raise _TooLarge(mark, cause, "Put a long list of metrics into a metrics_file.")
        is_alias = self.check_event(yaml.AliasEvent)
        node = super().compose_node(parent, index)
        assert node
        if not is_alias:
            self._sizes[node] = self._size_of(node)
        if node not in self._sizes:
            raise _TooLarge(mark, "it is nested too deeply.", "An alias cannot be part of itself.")
        if self._sizes[node] > _MOST_EXPANDED:
            cause = f"its aliases expand to more than {_MOST_EXPANDED:,} values."
            raise _TooLarge(mark, cause, "Use fewer aliases inside one another.")
        return node

    def _size_of(self, node: yaml.Node) -> int:
        if isinstance(node, yaml.ScalarNode):
            return 1 + len(node.value) // _CHARACTERS_A_VALUE
        is_mapping = isinstance(node, yaml.MappingNode)
        parts = chain.from_iterable(node.value) if is_mapping else node.value
        return 1 + sum(self._sizes[part] for part in parts)


def _compose(source: str) -> yaml.Node | None:
    """Parse YAML, even with tabs between tokens: JSON allows them, and editors insert them."""
    node: yaml.Node | None
    try:
        node = yaml.compose(source, _Loader)
    except yaml.scanner.ScannerError:
        node = yaml.compose(source.expandtabs(), _Loader)
    return node


def _node_of(value: Any) -> yaml.Node:
    if isinstance(value, Mapping):
        return yaml.MappingNode("map", [(_node_of(k), _node_of(v)) for k, v in value.items()])
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes)):
        return yaml.SequenceNode("seq", [_node_of(item) for item in value])
    return yaml.ScalarNode(":null", "") if value is None else yaml.ScalarNode("str", str(value))


def _line_of(error: Exception, source: str) -> int:
    mark = getattr(error, "problem_mark", None)
    if mark:
        return int(mark.line) + 1
    return source.count("\n", 0, getattr(error, "position", 0)) + 1


def _key_text(node: yaml.Node) -> str:
    """Give a key as text. A list or a mapping as a key could take megabytes, so it is elided."""
    return str(node.value) if isinstance(node, yaml.ScalarNode) else "..."


def _raw(node: yaml.Node, depth: int) -> Raw:
    if depth == 0:
        raise ValueError("It is nested too deeply.")
    if isinstance(node, yaml.SequenceNode):
        return [_raw(item, depth - 1) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        if _is_placeholder(node):
            return f"{{{node.value[0][0].value}}}"
        return {_key_text(key): _raw(value, depth - 1) for key, value in node.value}
    # JSON writes a character beyond 16 bits as two escapes, which YAML leaves unjoined.
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _is_placeholder(node: yaml.MappingNode) -> bool:
    """Whether this is the {batch} of `BATCH: {batch}`, which YAML reads as a mapping."""
    if not node.flow_style or len(node.value) != 1:
        return False
    key = node.value[0][0]
    inside = node.end_mark.index - node.start_mark.index - len("{}")
    return isinstance(key, yaml.ScalarNode) and len(key.value) == inside

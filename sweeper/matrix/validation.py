"""Check a document against the published schema, so that the two cannot drift apart.

Only the keywords that schema.json uses are here. The jsonschema package would bring a compiled
dependency onto every board, so it serves the tests alone, as the judge of this file.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Iterator, Mapping

SCHEMA_FILE = Path(__file__).with_name("schema.json")

_TYPES = {
    "object": (dict, "an object"),
    "array": (list, "a list"),
    "string": (str, "text"),
    "integer": (int, "a whole number"),
    "boolean": (bool, "true or false"),
}
_LONGEST_QUOTE = 40

Rule = Mapping[str, Any]


def first_fault(document: Any) -> str:
    """Where the document first breaks the schema, and how. Empty when it is valid."""
    schema = json.loads(SCHEMA_FILE.read_text(encoding="utf-8"))
    return next(_faults(document, schema, "", schema["$defs"]), "")


def _faults(value: Any, rule: Rule, place: str, definitions: Rule) -> Iterator[str]:
    if "$ref" in rule:
        rule = definitions[rule["$ref"].rpartition("/")[2]]
    wanted = _unmet(value, rule)
    if wanted:
        yield f"{place or 'the file'} should be {wanted}, not {_quoted(value)}"
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _faults(item, rule["items"], f"{place}[{index}]", definitions)
    elif isinstance(value, dict):
        for name in rule.get("required", ()):
            if name not in value:
                yield f"{place or 'the file'} lacks '{name}'"
        for name, item in value.items():
            inner = rule.get("properties", {}).get(name, rule.get("additionalProperties"))
            if inner:
                yield from _faults(item, inner, f"{place}.{name}".lstrip("."), definitions)


def _unmet(value: Any, rule: Rule) -> str:
    if "type" in rule:
        kind, in_words = _TYPES[rule["type"]]
        if type(value) is not kind:  # To isinstance, True is an integer.
            return in_words
    if "enum" in rule and value not in rule["enum"]:
        return " or ".join(map(str, rule["enum"]))
    if "minimum" in rule and value < rule["minimum"]:
        return f"{rule['minimum']} or more"
    if "minLength" in rule and len(value) < rule["minLength"]:
        return "a name"
    return ""


def _quoted(value: Any) -> str:
    if isinstance(value, (dict, list)):
        return "an object" if isinstance(value, dict) else "a list"
    text = json.dumps(value)
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."

"""Turn a kernel filter, which people write for printed names, into patterns for mangled ones.

A filter is a regular expression, a name copied from a table, or several of these joined by `|`.
`net::pool<float>(float*)` is mangled as `_ZN3net4poolIfEEvPT_`: each name follows its length,
`N` and `E` enclose a namespace's members, and `I` begins a template's arguments.
"""

from __future__ import annotations

import re
from itertools import islice
from typing import Iterator, NamedTuple

from sweeper.profilers.kernel_names.mangled_suffix import is_built_in, suffix_pattern
from sweeper.profilers.kernel_names.regex_tokens import (
    Tokens,
    group_end,
    outside_groups,
    split_at,
    tokens_of,
    without_colons,
    without_groups,
)
from sweeper.profilers.kernel_names.signatures import ANONYMOUS, UNKNOWN, Signature, parse_signature
from sweeper.text import values

_FLAGS = re.compile(r"\(\?[a-z]+\)|")
_ONLY_IN_A_REGEX = re.compile(r"[\\|?]|\.[*+]|^\w+\((?!\.\.\.)[\d.\[]")
_NAME_START = re.compile(r"(\^|\\b)?(void(\\? |\\s)([*+?]|\{[\d,]*\})*)?")
_ONE_CHARACTER = re.compile(r"[\w.]|\\[dwDS_]|\[.*\]")
_SCOPE, _SPACES = "::", (" ", "\\ ", "\\s")
_TEMPLATE, _PARAMETERS = ("<", "\\<"), ("\\(",)
_BEYOND_THE_FUNCTION = {_SCOPE, *_SPACES, *_TEMPLATE, *_PARAMETERS}
_MOST_CHOICES = 1000
_LONGEST_SUFFIX = 2000

_START = "(^|_)_Z"  # With relocatable code, nvcc puts a prefix before a static kernel's name.
_ANY_PATH = rf"{_START}(L|N.*)?"  # All that comes before the length of a function's name.
_OTHER_NAMESPACES = r"(\d+\D\w*)?"
# Where a name's length is unknown, its end shows only by what follows it.
_ANY_END = r"($|[IE]|[a-fh-jlmstvxy]*($|[PRNS\d]))"
_IN_A_GROUP = {
    "^": rf"(^|{_ANY_PATH}\d+)",
    "$": _ANY_END,
    _SCOPE: r"L?\d+",
    "<": "I",
    "\\(": _ANY_END,
}


class _Ending(NamedTuple):
    """What follows the function's name. With neither field, the name just ends."""

    template: str = ""
    parameters: str = ""


def kernel_filter(raw: values.Raw) -> str:
    """Check a filter. A copied name need not be a valid regular expression."""
    text = values.text(raw)
    flags, choices = _split(text)
    regexes = (_unclipped(choice) for choice in choices if not _copied_signature(choice))
    values.pattern(flags + "|".join(regexes))
    return text


def is_copied_name(kernels: str) -> bool:
    """Whether a part of the filter is a copied signature, which would not match as a pattern."""
    copied = filter(None, map(_copied_signature, _split(kernels)[1]))
    return any(each.parameters is not None for each in copied) or "…" in kernels


def needs_whole_names(kernels: str) -> bool:
    """Whether the filter names more than a bare function, such as a namespace or arguments."""
    return any(
        _copied_signature(choice)
        or re.fullmatch(r"\^?_Z\w+\$?", choice)
        or "…" in choice
        or not _BEYOND_THE_FUNCTION.isdisjoint(_tokens(choice))
        for choice in _split(kernels)[1]
    )


def matches(kernels: str, printed: str) -> bool:
    """Whether the filter takes a kernel of which only a profiler's printed name is known."""
    flags, choices = _split(kernels)
    signature = parse_signature(printed)
    names = ["::".join(signature.path), signature.path[-1]] if signature else [printed]
    for choice in choices:
        if copied := _copied_signature(choice):
            is_match = signature and _is_copy_of(copied, signature)
        else:
            seen = [*names, printed] if needs_whole_names(choice) else names
            is_match = any(re.search(flags + _unclipped(choice), name) for name in seen)
        if is_match:
            return True
    return False


def _is_copy_of(copied: Signature, signature: Signature) -> bool:
    """Whether a copied name means this kernel.

    Tools spell arguments in their own ways, and ncu leaves out namespaces.
    """
    if any(a != b for a, b in zip(reversed(copied.path), reversed(signature.path))):
        return False
    listed = copied.parameters if copied.arguments is None else copied.arguments
    return UNKNOWN in (listed or ()) or suffix_pattern(copied) == suffix_pattern(signature)


def mangled_patterns(kernels: str) -> tuple[str, list[str]]:
    """Translate a filter into patterns for mangled names, of which a kernel must match one.

    Return the filter's flags, such as `(?i)`, and the patterns, which have no colons.
    """
    flags, choices = _split(kernels)
    patterns = [pattern for choice in choices for pattern in _patterns(choice)]
    return flags, list(dict.fromkeys(map(without_colons, patterns)))


def _patterns(choice: str) -> Iterator[str]:
    """Translate one of the filter's choices."""
    if signature := _copied_signature(choice):
        is_whole = signature.has_return_type or signature.parameters is not None
        path = [list(name) for name in signature.path]
        yield _name_pattern(path, is_whole or choice.startswith("^"), _ending(signature))
        group = re.fullmatch(r"\w+\((\w+)\)", choice)
        if group and not is_built_in(group[1]):
            yield choice  # As in gemm(_nn), it may be a regular expression after all.
        return
    tokens = _tokens(_unclipped(choice))
    if {"^", "$", r"\b", *_BEYOND_THE_FUNCTION}.isdisjoint(tokens):
        yield "".join(tokens)
        return
    expanded = list(islice(without_groups(tokens), _MOST_CHOICES))
    yield from map(_translated, expanded if len(expanded) < _MOST_CHOICES else [tokens])


def _unclipped(choice: str) -> str:
    """Drop the `…` of a name that a table has shortened, and all that follows it."""
    return choice.partition("…")[0]


def _copied_signature(choice: str) -> Signature | None:
    """Parse a choice that is a name with arguments or parameters. None for any other."""
    text = _unclipped(choice).lstrip("^").rstrip("$")
    signature = None if _ONLY_IN_A_REGEX.search(text) else parse_signature(text)
    is_bare = signature and signature.arguments is None and signature.parameters is None
    return None if is_bare else signature


def _ending(signature: Signature) -> _Ending:
    suffix = suffix_pattern(signature)
    if signature.arguments is not None:
        return _Ending(template=suffix if len(suffix) <= _LONGEST_SUFFIX else "I")
    is_known = suffix != ".*$" and len(suffix) <= _LONGEST_SUFFIX
    return _Ending(parameters=suffix if is_known else "")


def _translated(tokens: Tokens) -> str:
    """Translate a regular expression that has no `|` outside its groups."""
    text = "".join(tokens)
    if text.lstrip("^").startswith("_Z") or not {"(?<=", "(?<!"}.isdisjoint(tokens):
        return text  # It is mangled already, or a look-behind forbids any change of width.
    if "(?!" in tokens:
        return _with_exclusion(tokens)
    start = _NAME_START.match(text)
    assert start
    tokens = _tokens(text[start.end() :])
    ends = outside_groups(tokens, ("$", r"\b", *_TEMPLATE, *_PARAMETERS))
    name = tokens[: ends[0]] if ends else tokens
    ending = _ending_in(tokens[ends[0] :]) if ends else None
    return _name_pattern(split_at(name, _SCOPE), bool(start[0]), ending)


def _with_exclusion(tokens: Tokens) -> str:
    """Translate a pattern that has a negative look-ahead.

    In `^(?!gemm)`, it is the start of the function's name that must differ.
    """
    if tokens[:2] != ["^", "(?!"]:
        return "".join(_IN_A_GROUP[each] if each == _SCOPE else each for each in tokens)
    end = group_end(tokens, 1)
    any_start = rf"(.*?{_ANY_PATH}\d+)?"
    excluded, rest = _inline(tokens[2:end]), _inline(tokens[end + 1 :])
    return f"^(?!{any_start}({excluded})){any_start}{rest}"


def _ending_in(tokens: Tokens) -> _Ending:
    """Translate what follows a function's name.

    Only plain text can be mangled. Anything else admits every instance and overload.
    """
    plain = re.sub(r"\\(\W)", r"\1", "".join(tokens)).rstrip("$")
    is_plain = {".", "*", "+", "?", "(", "|"}.isdisjoint(tokens) and "\\" not in plain
    if is_plain and (signature := _copied_signature(f"_{plain}")):
        return _ending(signature)
    return _Ending(template="I" if tokens[0] in _TEMPLATE else "")


def _name_pattern(path: list[Tokens], starts_here: bool, ending: _Ending | None) -> str:
    """Make the pattern for a function's name and its namespaces.

    With no `ending`, the last name may go on. `^::a::b` has no namespace but those it names.
    """
    is_rooted = starts_here and len(path) > 1 and not path[0]
    if len(path) > 1 and not path[0]:
        path, starts_here = path[1:], True
    names = [
        _name(name, starts=starts_here or place > 0, ends=bool(ending) or place < len(path) - 1)
        for place, name in enumerate(path)
    ]
    template, parameters = ending or ("", "")
    member_end = _member_end(ending)
    if len(names) > 1:
        if is_rooted:
            return f"{_START}N" + "L?".join(names) + member_end
        start = f"{_START}N.*" if starts_here else ""
        return start + f"{_OTHER_NAMESPACES}L?".join(names) + member_end
    (name,) = names
    global_end = template or parameters
    if ending and not global_end and not name[:1].isdecimal():
        global_end = _ANY_END
    if not starts_here:
        return name + (f"E?{parameters}" if parameters else global_end)
    if template and not is_rooted:
        return f"{_ANY_PATH}{name}{template}"
    extern_c = f"^{_inline(path[0])}{'$' if ending else ''}"
    member = "" if is_rooted else f"|N.*{name}{member_end}"
    return f"{extern_c}|{_START}(L?{name}{global_end}{member})"


def _member_end(ending: _Ending | None) -> str:
    """Make the pattern for what follows the name of a function that is in a namespace."""
    if ending is None:
        return ""
    if ending.template:
        return ending.template
    return f"E{ending.parameters}" if ending.parameters else "[IE]"


def _name(tokens: Tokens, starts: bool, ends: bool) -> str:
    """Make the pattern for one name of a path, with its length if it is known to start here."""
    text = _inline(tokens)
    if text.startswith(ANONYMOUS):
        return rf"\d+{ANONYMOUS}\w*"
    if not starts:
        return text
    has_known_length = ends and tokens and all(map(_ONE_CHARACTER.fullmatch, tokens))
    return f"{len(tokens)}{text}" if has_known_length else rf"\d+{text}"


def _inline(tokens: Tokens) -> str:
    return "".join(_IN_A_GROUP.get(token, token) for token in tokens)


def _split(kernels: str) -> tuple[str, list[str]]:
    """Split a filter into its flags and the choices between its `|` signs."""
    flags = _FLAGS.match(kernels)
    assert flags
    choices = split_at(tokens_of(kernels[flags.end() :]), "|")
    return flags[0], ["".join(choice) for choice in choices]


def _tokens(pattern: str) -> Tokens:
    return tokens_of(re.sub(r"\\?\(anonymous\\? namespace\\?\)|<unnamed>", ANONYMOUS, pattern))

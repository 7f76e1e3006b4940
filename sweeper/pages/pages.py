"""Fill in a template so that users' text stays text."""

from __future__ import annotations

import json
import math
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from sweeper.text.words import counted
from sweeper.version import __version__

if TYPE_CHECKING:
    from jinja2 import Environment

_PACKAGE = Path(__file__).parents[1]


def render(template: str, /, **context: Any) -> str:
    """Fill in a template, which also gets `asset`, `version` and the filters of `_environment`."""
    return _environment().get_template(template).render(context)


def embedded_json(data: Any) -> Markup:
    """Encode data for a `<script type="application/json">`, so that no string can end it."""
    try:
        text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    except ValueError:
        text = json.dumps(_finite(data), separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))


def _finite(data: Any) -> Any:
    """Replace NaN and infinity with None, because a browser refuses JSON that has one."""
    if isinstance(data, dict):
        return {key: _finite(value) for key, value in data.items()}
    if isinstance(data, (list, tuple)):
        return [_finite(value) for value in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data


def _asset(path: str) -> Markup:
    """Read one of the package's own style sheets or scripts, which needs no escaping."""
    return Markup((_PACKAGE / path).read_text(encoding="utf-8"))


@lru_cache(maxsize=None)
def _environment() -> Environment:
    # Imported late, so that a sweep does not hold it in the board's memory all night.
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(asset=_asset, version=__version__)
    environment.filters.update(json=embedded_json, counted=counted, thousands="{:,}".format)
    return environment

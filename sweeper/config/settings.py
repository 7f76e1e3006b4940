"""Settings: the config keys that were given, before defaults fill in the rest."""

from __future__ import annotations

from typing import Any, Mapping

_METRIC_KEYS = ("metrics", "metrics_file")


def flag_name(key: str) -> str:
    if key == "params":
        return "--param"  # Each use of the flag declares one parameter.
    return "--" + key.replace("_", "-")


def overlay(base: Mapping[str, Any], winning: Mapping[str, Any]) -> dict[str, Any]:
    """Lay the `winning` settings over the `base` ones.

    Variables, captures and parameters are merged by name. A winning `metrics` or `metrics_file`
    replaces both of those keys.
    """
    merged = dict(base)
    if any(key in winning for key in _METRIC_KEYS):
        for key in _METRIC_KEYS:
            merged.pop(key, None)
    merged.update(winning)
    merged["env"] = {**base.get("env", {}), **winning.get("env", {})}
    for key in ("capture", "params"):
        if key in base and key in winning:
            merged[key] = {**base[key], **winning[key]}
    return merged

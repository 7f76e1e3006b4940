"""Write a first config that suits a board, with other useful keys as comments."""

from __future__ import annotations

from typing import Any, Mapping

import yaml

from sweeper.config.options import OPTIONS
from sweeper.model.identity import Identity
from sweeper.profilers.registry import PROFILERS, profilers_for

_SUGGESTIONS = {
    "cwd": "~/project",
    "env": {"NAME": "value"},
    "exclude": ["flop_count_*"],
    "timeout": "10m",
    "budget": "8h",
    "patience": "30m",
    "max_resets": 40,
    "after_boot": "jetson_clocks",
    "on_finish": 'echo "$SWEEPER_SUMMARY" | mail -s sweeper "$USER"',
}


def starter_config(identity: Identity, given: Mapping[str, Any], has_systemd: bool) -> str:
    if identity.is_jetson:
        profiler = profilers_for(identity)[0].name
    else:
        profiler = next(kind.name for kind in PROFILERS.values() if not kind.uses_gpu)
    settings = {"workload": ["./app"], "profiler": profiler, "metrics": "default", **given}
    suggested = dict(_SUGGESTIONS)
    if given.get("host"):
        suggested["power_command"] = "./power-cycle.sh"
    elif identity.is_jetson and has_systemd and not identity.simulated:
        settings["resume_at_boot"] = True
    parts = [f"# A sweep on {identity}. `sweeper run --help` lists every key as a flag.\n"]
    parts += [_entry(key, value) for key, value in settings.items()]
    parts += [_entry(key, value, prefix="# ") for key, value in suggested.items()]
    return "\n".join(parts)


def _entry(key: str, value: Any, prefix: str = "") -> str:
    plain = list(value) if isinstance(value, tuple) else value
    style = None if isinstance(plain, (list, dict)) else False
    text = yaml.safe_dump({key: plain}, default_flow_style=style, allow_unicode=True, width=2**16)
    return f"# {OPTIONS[key].help}\n{prefix}{text}"

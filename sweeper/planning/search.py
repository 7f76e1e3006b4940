"""Find a profiler's metrics by a part of a name, by words, or by a name that it lacks.

The matrix's page finds near matches in the same way, in matrix/templates/search.js.
"""

from __future__ import annotations

import difflib
import fnmatch
import re

from sweeper.data.catalogs import Listed
from sweeper.profilers.base import Profiler

_NEAR_MATCHES = 6
_BROAD_PRESETS = ("all", "default", "analysis", "metrics", "events")
# The parts of names that stand for a cache. A GPU's texture cache is its L1.
CACHES = {"l2": "l2", "lts": "l2", "l1": "l1", "l1tex": "l1", "tex": "l1"}
# ncu describes these counters without the word that people know them by.
TOPICS = {
    "warps_active": "occupancy",
    "maximum_warps": "occupancy",
    "thread_inst_executed_per_inst_executed": "divergence",
    "branch_efficiency": "divergence",
    "warp_execution_efficiency": "divergence",
}


def search(profiler: Profiler, pattern: str) -> list[Listed]:
    """The metrics whose names match, and then those that the pattern's words describe."""
    pattern = pattern.strip().lower()
    preset = profiler.presets().get(pattern)
    globs = [name.lower().partition(".")[0] for name in preset.patterns] if preset else []
    is_glob = bool(set(pattern) & set("*?["))
    globs.append(pattern if is_glob else f"*{pattern}*")
    base, dot, _ = pattern.partition(".")
    if dot and "__" in base:  # ncu lists a name without its suffixes.
        globs.append(base)
    names = {name for glob in globs for name in fnmatch.filter(profiler.catalog, glob)}
    found = [entry for name, entry in profiler.catalog.items() if name in names]
    if is_glob or not pattern or pattern in _BROAD_PRESETS:
        return found
    others = [entry for name, entry in profiler.catalog.items() if name not in names]
    others += map(Listed, profiler.unlisted_metrics())
    words = pattern.split()
    return found + [entry for entry in others if all(word in _about(entry) for word in words)]


def near_matches(name: str, profiler: Profiler) -> list[str]:
    """Names that are spelled alike, those of the same unit, their preset, and then others."""
    offered = [entry.name for entry in profiler.catalog.values()]
    wanted = _words(name)
    shared = {each: len(set(wanted) & set(_words(each))) for each in offered}
    related = [each for each in offered if shared[each] >= max(min(2, len(set(wanted))), 1)]
    related.sort(key=lambda each: (-shared[each], len(each), each))
    spelled_alike = difflib.get_close_matches(name.lower(), offered, n=2, cutoff=0.85)
    same_unit = [each for each in related if _words(each)[:1] == wanted[:1]]
    same_quantity = [each for each in related if _words(each)[-2:] == wanted[-2:]]
    best = list(dict.fromkeys([*spelled_alike, *same_unit[: _NEAR_MATCHES // 2]]))
    names = list(dict.fromkeys([*best, *same_quantity, *related]))[:_NEAR_MATCHES]
    if not spelled_alike and (preset := _preset_of(same_unit, profiler)):
        names.insert(len(best), f"the preset {preset}")
    mistyped_presets = difflib.get_close_matches(name.lower(), profiler.presets(), n=1, cutoff=0.8)
    return list(dict.fromkeys([*(f"the preset {each}" for each in mistyped_presets), *names]))


def topical_presets(profiler: Profiler) -> dict[str, list[str]]:
    """Give the names and globs of each preset on one topic, without their suffixes."""
    return {
        title: list(dict.fromkeys(each.partition(".")[0] for each in preset.patterns))
        for title, preset in profiler.presets().items()
        if title not in _BROAD_PRESETS
    }


def _about(entry: Listed) -> str:
    """The shipped catalogs have no descriptions, so the name is spelled out too."""
    caches = [f"{CACHES[word]} cache" for word in _parts(entry.name) if word in CACHES]
    topics = [topic for part, topic in TOPICS.items() if part in entry.name]
    return " ".join([entry.name, entry.description, *caches, *topics]).lower()


def _preset_of(names: list[str], profiler: Profiler) -> str:
    """The preset on one topic that has the most of these metrics, if any has one."""
    best, most = "", 0
    for title, patterns in topical_presets(profiler).items():
        count = len(set(patterns).intersection(names))
        if count > most:
            best, most = title, count
    return best


def _words(name: str) -> list[str]:
    return [CACHES.get(part, part) for part in _parts(name)]


def _parts(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower())

"""Read what `run` is asked for. Flags win, then a workload's keys, its board's, the top level's."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Callable, Collection, Iterator, Mapping, NamedTuple

from sweeper.boards.simulated.scenario import load_scenario
from sweeper.campaign.description import Campaign, Member, Place, Task
from sweeper.campaign.tasks import folder_name, interleaved, refuse_too_many, tasks_of
from sweeper.config import parameters
from sweeper.config.load import build_config, parse_flags, read_settings
from sweeper.config.options import OPTIONS, Config
from sweeper.config.pasted import extract_profiler
from sweeper.config.settings import flag_name, overlay
from sweeper.config.yaml_file import Entry
from sweeper.errors import InputError, did_you_mean
from sweeper.text import values

_OF_THE_CAMPAIGN = ("boards", "workloads", "out", "on_finish", "dry_run")
_ADDRESSES = ("host", "simulate", "place", "tags")
_OF_A_BOARD = (*_ADDRESSES, "coordinator", "place_wait", "ssh_config", "power_command")
_SIMULATED_SILENCE_S = 2.0  # A simulated board that can come back does so at once.
_MOST_BOARDS = 150  # Each takes six descriptors, and select() takes none above 1023.


class CampaignConfig(NamedTuple):
    campaign: Campaign
    out: str
    dry_run: bool

    @property
    def detach(self) -> bool:
        return any(task.config.detach for task in self.campaign.tasks)


@dataclass(frozen=True)
class _Item:
    """A board or a workload, as the config gives it."""

    name: str
    entry: Entry
    entries: dict[str, Entry]
    settings: dict[str, Any]


def read_config(
    top: Entry | None, flags: Mapping[str, Any]
) -> tuple[Config | CampaignConfig, list[str]]:
    """Give the sweep or campaign that a config and flags ask for, and notes for the user."""
    top, given = top or Entry.of({}, "the flags"), parse_flags(flags)
    notes: list[str] = []
    config: Config | CampaignConfig
    if _has_key(top, "boards") or _has_key(top, "board"):  # The error suggests the right one.
        config = _read_lab(top, given, notes)
    else:
        config = _read_for_one_board(top, given, notes)
    return config, list(dict.fromkeys(notes))


def _has_key(top: Entry, wanted: str) -> bool:
    pairs = top.node.value if top.is_mapping else ()
    return any(str(key.value).strip().lower() == wanted for key, _ in pairs)


def _read_for_one_board(
    top: Entry, given: Mapping[str, Any], notes: list[str]
) -> Config | CampaignConfig:
    entries = top.mapping(_ONE_BOARD_KEYS)
    defaults = overlay(_settings(entries), given)
    workloads = _workloads(entries, _ONE_BOARD_KEYS)
    if not workloads and not defaults.get("params") and defaults.get("repeat", 1) == 1:
        return _built(defaults, notes)
    name = folder_name(_board_name(defaults, "local"))
    if not workloads:
        workload = folder_name(defaults.get("name") or _workload_name(defaults))
        workloads = [_Item(workload, top, {}, {})]
    member = _member(_Item(name, top, {}, {}), workloads, defaults, given, notes)
    return _campaign_config([member], defaults, is_lab=False)


def _read_lab(top: Entry, given: Mapping[str, Any], notes: list[str]) -> CampaignConfig:
    entries = top.mapping(_KEYS)
    if "boards" not in entries or not entries["boards"].node.value:
        raise top.error("the lab has no boards.", "List them under `boards:`, as in `- host: tx2`.")
    defaults = overlay(_settings(entries), given)
    boards = _items(entries["boards"], _KEYS, "host", _OF_THE_CAMPAIGN, _board_name)
    workloads = _workloads(entries, _KEYS) or [_Item("sweep", top, {}, {})]
    names = [board.name for board in boards]
    audience = {workload.name: _boards_for(workload, names) for workload in workloads}
    members = []
    for board in boards:
        _refuse_second_address(given, board)
        own = [each for each in workloads if board.name in audience[each.name]]
        settings, place = _located(board, _overridden(_overridden(defaults, board.settings), given))
        members.append(replace(_member(board, own, settings, given, notes), place=place))
    _check_together(members, boards)
    return _campaign_config(members, defaults, is_lab=True)


def _campaign_config(
    members: list[Member], defaults: Mapping[str, Any], is_lab: bool
) -> CampaignConfig:
    campaign = Campaign(tuple(members), defaults.get("on_finish", ""), is_lab)
    refuse_too_many(len(campaign.tasks))
    out = os.path.expanduser(defaults.get("out", ""))
    return CampaignConfig(campaign, out, defaults.get("dry_run", False))


def _workloads(entries: Mapping[str, Entry], keys: Collection[str]) -> list[_Item]:
    if "workloads" not in entries or not entries["workloads"].node.value:
        return []
    misplaced = {*_OF_THE_CAMPAIGN, *_OF_A_BOARD} - {"boards"}
    if "boards" not in keys:
        misplaced |= {"resume_at_boot", "detach"}
    return _items(entries["workloads"], keys, "workload", misplaced, _workload_name)


def _tags(raw: values.Raw) -> dict[str, str]:
    if isinstance(raw, str):
        raw = raw.replace(",", " ").split()
    try:
        return values.variables(raw)
    except ValueError as error:
        raise ValueError("Give tags as a mapping, such as {board: tx2}.") from error


_LAB_PARSERS: dict[str, Callable[[values.Raw], Any]] = {
    "share": values.boolean,
    "place": values.text,
    "tags": _tags,
    "coordinator": values.text,
    "place_wait": values.duration_s,
}
_KEYS = (*OPTIONS, *_LAB_PARSERS, "boards", "workloads")
_ONE_BOARD_KEYS = (*OPTIONS, "workloads")


def _settings(entries: Mapping[str, Entry]) -> dict[str, Any]:
    own = {key: entries[key].parse(_LAB_PARSERS[key]) for key in entries if key in _LAB_PARSERS}
    return {**read_settings({key: entries[key] for key in entries if key in OPTIONS}), **own}


def _items(
    listing: Entry,
    keys: Collection[str],
    bare_key: str,
    misplaced: Collection[str],
    default_name: Callable[[Mapping[str, Any]], str],
) -> list[_Item]:
    """Read the boards or the workloads. An item that is no mapping is the value of `bare_key`."""
    items: dict[str, _Item] = {}  # By a name in lower case, as some file systems compare them.
    namesakes: Counter[str] = Counter()
    for key, entry in _listed(listing):
        given = entry.mapping(keys) if entry.is_mapping else {bare_key: entry}
        entries = {"name": key} if key else {}
        if not entry.is_empty:
            entries.update(given)
        _refuse_misplaced(entries, misplaced, listing, is_lab="boards" in keys)
        settings = _settings(entries)
        name = stem = folder_name(settings.get("name") or default_name(settings))
        if settings.get("name") and name.lower() in items:
            raise entries["name"].error(f"the name '{name}' is taken.", "Give each its own name.")
        while name.lower() in items:
            namesakes[stem.lower()] += 1
            name = f"{stem}-{namesakes[stem.lower()] + 1}"
        if bare_key == "host":
            settings.pop("name", None)  # In a config, that names the workload.
        items[name.lower()] = _Item(name, entry, entries, settings)
    return list(items.values())


def _refuse_misplaced(
    entries: Mapping[str, Entry], misplaced: Collection[str], listing: Entry, is_lab: bool
) -> None:
    for key, entry in entries.items():
        if key in misplaced:
            where = "with a board" if is_lab and key in _OF_A_BOARD else "at the top level"
            raise entry.error(f"'{key}' cannot be under {listing.key}.", f"Put it {where}.")


def _listed(listing: Entry) -> Iterator[tuple[Entry | None, Entry]]:
    """The items of a list, or of a mapping whose keys name them."""
    if not listing.is_mapping:
        yield from ((None, entry) for entry in listing.items())
        return
    for key, node in listing.node.value:
        at_key = Entry(listing.path, key, "a name")
        if at_key.parse(values.text) in _KEYS:
            raise at_key.error(f"{listing.key} is not a list.", "Begin each item with '- '.")
        yield at_key, Entry(listing.path, node, f"an item of {listing.key}")


def _board_name(settings: Mapping[str, Any], otherwise: str = "board") -> str:
    host, tags = settings.get("host", "").rpartition("@")[2], settings.get("tags", {}).values()
    simulated = Path(settings.get("simulate", "")).stem
    return host or simulated or settings.get("place") or "-".join(tags) or otherwise


def _workload_name(settings: Mapping[str, Any]) -> str:
    words = [os.path.basename(word) for word in settings.get("workload", ())[:2]]
    plain = [word for word in words if not word.startswith("-") and not parameters.named_in(word)]
    if name := " ".join(plain):
        return name
    return "probe" if "probe" in settings else "sweep"


def _boards_for(workload: _Item, names: list[str]) -> list[str]:
    if "boards" not in workload.entries:
        return names
    entry = workload.entries["boards"]
    chosen = [folder_name(name) for name in entry.parse(values.texts)]
    for name in chosen:
        if name not in names:
            raise entry.error(f"there is no board '{name}'.", did_you_mean(name, names))
    return chosen


def _overridden(base: Mapping[str, Any], winning: Mapping[str, Any]) -> dict[str, Any]:
    """Lay `winning` over `base`. Its `host`, say, also replaces the base's `simulate`."""
    replaced: set[str] = set()
    for alternatives in (_ADDRESSES, ("workload", "probe")):
        if any(winning.get(key) for key in alternatives):
            replaced.update(alternatives)
    return overlay({key: base[key] for key in base if key not in replaced}, winning)


def _refuse_second_address(flags: Mapping[str, Any], board: _Item) -> None:
    """Refuse an address in the flags, so that --simulate never sweeps a real board."""
    typed = [key for key in _ADDRESSES if key in flags]
    if typed and any(key in board.settings for key in _ADDRESSES):
        cause = f"{flag_name(typed[0])} cannot apply: {board.name} has its own address."
        raise board.entry.error(cause, "Leave it out. --dry-run tries a config safely.")


def _located(board: _Item, settings: dict[str, Any]) -> tuple[dict[str, Any], Place | None]:
    """Give the settings of a lab's board, and its labgrid place if it has one."""
    if place := _place(board, settings):
        return {**settings, "host": "the labgrid place"}, place  # Its address is known later.
    if settings.get("simulate"):
        return {"power_after": _SIMULATED_SILENCE_S, **settings}, None
    if not settings.get("host"):
        fix = "Give it a `host`, a labgrid `place` or `tags`, or `simulate: tx2`."
        raise board.entry.error(f"nothing says where the board {board.name} is.", fix)
    return settings, None


def _member(
    board: _Item,
    workloads: list[_Item],
    of_the_board: Mapping[str, Any],
    flags: Mapping[str, Any],
    notes: list[str],
) -> Member:
    if not workloads:
        raise board.entry.error(f"no workload runs on {board.name}.", "Name it in one, or drop it.")
    settings = {key: of_the_board[key] for key in of_the_board if key != "budget"}
    for_each_workload = {key: flags[key] for key in flags if key not in ("budget", *_ADDRESSES)}
    tasks: list[Task] = []
    for workload in workloads:
        merged = _overridden(_overridden(settings, workload.settings), for_each_workload)
        try:
            tasks += tasks_of(workload.name, merged, partial(_config, notes=notes))
        except InputError as error:
            if not (board.entries or workload.entries):
                raise
            what = f"{workload.name} on {board.name}" if workload.entries else board.name
            culprit = workload if workload.entries and not _has_fault(settings) else board
            raise culprit.entry.error(f"{what}: {error.cause}", error.fix) from error
        notes += _idle_parameters(workload.name, merged)
    return Member(board.name, interleaved(tasks), budget_s=of_the_board.get("budget"))


def _idle_parameters(workload: str, settings: Mapping[str, Any]) -> list[str]:
    used = parameters.used_by(settings)
    return [
        f"warning: {workload} has no {{{name}}} in its arguments, env, setup or teardown, so every "
        f"value of {name} runs the same."
        for name in settings.get("params", {})
        if name not in used
    ]


def _place(board: _Item, settings: Mapping[str, Any]) -> Place | None:
    if not (settings.get("place") or settings.get("tags")):
        return None
    if settings.get("host") or settings.get("simulate"):
        raise board.entry.error("a labgrid place brings its own address.", "Leave the other out.")
    name, tags = settings.get("place", ""), settings.get("tags", {})
    return Place(
        name, tags, settings.get("coordinator", ""), settings.get("place_wait", Place.wait_s)
    )


def _built(settings: Mapping[str, Any], notes: list[str]) -> Config:
    understood, remarks = extract_profiler(settings)
    notes += remarks
    config = build_config(understood)
    if not config.has_workload:
        raise InputError(
            "There is no workload to profile.",
            "Give its command after `--`, as in `sweeper run -- ./app`, or use --probe.",
        )
    return config


def _config(settings: Mapping[str, Any], notes: list[str]) -> Config:
    """Build a config and check its files, so that no board starts on one with a fault."""
    own = {key: settings[key] for key in settings if key in OPTIONS and key not in _OF_THE_CAMPAIGN}
    config = _built(own, notes)
    for path in filter(None, (config.ssh_config, *config.copy, *config.history)):
        if not os.path.exists(path):
            raise InputError(f"{path} does not exist.", "Paths start at the config's folder.")
    if config.simulate:
        load_scenario(config.simulate, config.probe)
    return config


def _has_fault(board_settings: Mapping[str, Any]) -> bool:
    """Tell whether a board's settings are wrong even with a workload that is surely right."""
    try:
        _config(parameters.with_first_setting(_overridden(board_settings, {"probe": True})), [])
    except InputError:
        return True
    return False


def _check_together(members: list[Member], boards: list[_Item]) -> None:
    by_address: dict[tuple[str, str], str] = {}
    for member, board in zip(members, boards):
        config, place = member.tasks[0].config, member.place
        address = (place.name, place.coordinator) if place else (config.host, config.ssh_config)
        if address[0] and by_address.setdefault(address, member.name) != member.name:
            raise board.entry.error(
                f"{address[0]} is listed twice.", "List it once: its workloads run in turn."
            )
    if len(boards) > _MOST_BOARDS:
        first_too_many = boards[_MOST_BOARDS].entry
        raise first_too_many.error("the lab is too large from here on.", "Split it into two.")

"""Turn a sweep's workload into one that can be shared."""

from __future__ import annotations

import posixpath
import re
import stat
from dataclasses import replace
from pathlib import Path
from typing import Mapping, Sequence

from sweeper.agent.files import fingerprints
from sweeper.bundle.manifest import SharedWorkload
from sweeper.config.options import Config
from sweeper.errors import InputError
from sweeper.model.setup import Scope, Workload
from sweeper.results.privacy import Scrubber

_INTERPRETER = re.compile(r"python[\d.]*|perl|(ba|da)?sh")
_SYSTEM_FOLDERS = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/")


def sha256_of(path: Path) -> str:
    """Hash a file as a sweep does, so from samples if it is huge. Empty if it is unreadable."""
    return str(fingerprints([str(path)]).get(str(path), [""])[0])


def is_executable(path: Path) -> bool:
    return bool(path.stat().st_mode & stat.S_IXUSR)


def main_index(workload: SharedWorkload) -> int:
    """Which argument is the workload itself: the program, or the script that it interprets."""
    argv = workload.argv
    is_script = _is_interpreter(argv[0]) and len(argv) > 1 and argv[1] in workload.sha256
    return 1 if is_script else 0


def scrubbed_words(words: Sequence[str], scrubber: Scrubber) -> tuple[str, ...]:
    """Scrub a command's words. A secret may be known by the word before it: `--token abc`."""
    scrubbed = []
    for before, word in zip(("", *words), words):
        stand_in = "value"
        if before.startswith("-") and not word.startswith("-"):
            stand_in = scrubber.scrub(f"{before} {stand_in}").rpartition(" ")[2]
        scrubbed.append(scrubber.scrub(word) if stand_in == "value" else stand_in)
    return tuple(scrubbed)


def scrubbed_scope(scope: Scope, scrubber: Scrubber) -> Scope:
    """The names of kernels and ranges stay, since a filter would match nothing without them."""
    return replace(scope, profiler_args=scrubbed_words(scope.profiler_args, scrubber))


def share(
    workload: Workload, config: Config, scrubber: Scrubber, include: bool
) -> tuple[SharedWorkload, dict[str, Path]]:
    """Give the workload as it can be shared, and the files to include by their names there."""
    own = [name for name in workload.files if not _belongs_to_the_system(name, workload)]
    if include and not own:
        raise InputError(
            "The workload's command names no file of its own to include.",
            "Leave out --include-workload.",
        )
    # An interpreter's hash differs from release to release, and says little beside its script's.
    hashed = [name for name in workload.files if not (own and _is_interpreter(name))]
    names = {
        name: scrubber.scrub(_portable(name, workload, include) if name in own else name)
        for name in hashed
    }
    if len(set(names.values())) < len(names) and include:
        raise InputError(
            "Two of the workload's files would have the same name in the bundle.",
            "Leave out --include-workload, and share them in another way.",
        )
    files = {names[name]: _local_copy(name, workload, config) for name in own if include}
    argv = [_renamed(word, names) for word in workload.argv]
    if _is_interpreter(argv[0]):
        argv[0] = posixpath.basename(argv[0])
    shared = SharedWorkload(
        argv=scrubbed_words(argv, scrubber),
        sha256={names[name]: workload.files[name] for name in hashed},
        included=tuple(files),
        env=dict(_scrubbed_variable(name, value, scrubber) for name, value in config.env.items()),
        stdin=names.get(config.stdin) or scrubber.scrub(config.stdin),
        probe=config.probe,
        executable=tuple(name for name, path in files.items() if is_executable(path)),
    )
    return shared, files


def _is_interpreter(program: str) -> bool:
    return bool(_INTERPRETER.fullmatch(posixpath.basename(program)))


def _belongs_to_the_system(name: str, workload: Workload) -> bool:
    """Whether it is a program that the reader's board has too."""
    is_found_by_name = name == workload.argv[0] and "/" not in name
    return is_found_by_name or _is_interpreter(name) or name.startswith(_SYSTEM_FOLDERS)


def _renamed(word: str, names: Mapping[str, str]) -> str:
    option, _, value = word.partition("=")
    return names.get(word) or (f"{option}={names[value]}" if value in names else word)


def _portable(name: str, workload: Workload, include: bool) -> str:
    """Give a file's path from the workload's directory, or its bare name if it is to travel."""
    path = posixpath.normpath(posixpath.join(workload.cwd, name))
    if path.startswith(workload.cwd.rstrip("/") + "/") and not name.startswith("~"):
        is_plain = not posixpath.isabs(name) and ".." not in name.split("/")
        return name if is_plain else "./" + posixpath.relpath(path, workload.cwd)
    return "./" + posixpath.basename(path) if include else name


def _local_copy(name: str, workload: Workload, config: Config) -> Path:
    """Find the file that was swept. After a sweep over SSH, it is here only if sent from here."""
    sent = (Path(source).parent / name for source in config.copy)
    for path in (Path(workload.cwd, name), *sent, Path(name), Path(posixpath.basename(name))):
        if sha256_of(path) == workload.files[name]:
            return path
    raise InputError(
        f"The workload's file {name} is not on this machine, or has changed since the sweep.",
        "Put the file that was swept in the current directory, or leave out --include-workload.",
    )


def _scrubbed_variable(name: str, value: str, scrubber: Scrubber) -> tuple[str, str]:
    name, _, value = scrubber.scrub(f"{name}={value}").partition("=")
    return name, value

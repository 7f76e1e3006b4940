"""Put the workload in place on the board, and describe it so that a change is noticed."""

from __future__ import annotations

import hashlib
import os
import shlex
import stat
from contextlib import suppress
from pathlib import Path
from typing import Callable, Iterator, Mapping

from sweeper import probe
from sweeper.agent.files import digest
from sweeper.boards.board import Board, Output
from sweeper.boards.logins import with_plain_numbers
from sweeper.boards.messages import Fingerprint
from sweeper.boards.orders import Order
from sweeper.config.options import Config
from sweeper.errors import InputError, SetupError
from sweeper.model.setup import Workload

PROBE_LABEL = "sweeper probe"
_PIECE_BYTES = 4 * 2**20
_LABEL_LENGTH = 120


class BoardWorkload:
    """A workload that is ready to start."""

    def __init__(self, board: Board, config: Config, search_paths: Mapping[str, str]) -> None:
        self._board = board
        self._config = config
        self._search_paths = dict(search_paths)
        self._argv, self.cwd = _command_and_directory(board, config)
        self.stdin = board.path(config.stdin, self.cwd) if config.stdin else ""
        self.environment = with_plain_numbers(
            {**board.login.environment, **search_paths, "PWD": self.cwd, **config.env}
        )
        self.command = self._argv
        self._first_seen: dict[str, Fingerprint] = {}

    def install(self) -> None:
        """Copy or build what the board does not have."""
        if self._config.probe:
            _build_probe(self._board, self.cwd)
        for source in map(Path, self._config.copy):
            for file, name in _files_in(source):
                _upload(self._board, file, f"{self.cwd}/{name}")

    def find(self) -> None:
        """Settle which program runs: perf puts its own directories first on the PATH."""
        board, name = self._board, self._argv[0]
        where = board.name
        if not board.is_directory(self.cwd):
            raise SetupError(f"There is no directory {self.cwd} on {where}.", "Check --cwd.")
        if self.stdin and not board.exists(self.stdin):
            raise SetupError(f"There is no file {self.stdin} on {where}.", "Check --stdin.")
        name = board.path(name) if name.startswith("~/") else name
        path = self.environment.get("PATH", "")
        found = board.programs([name], self.cwd, path)
        if not found:
            raise self._not_found(name)
        self.command = (name if "/" in name else found[0], *self._argv[1:])

    def paths(self) -> dict[str, str]:
        """Whatever an argument may name on the board, by that argument."""
        named = {self._argv[0]: self.command[0], self._config.stdin: self.stdin}
        for argument in self._argv[1:]:
            named.update({part: part for part in (argument, argument.partition("=")[2])})
        return {name: os.path.join(self.cwd, path) for name, path in named.items() if name}

    def fingerprints(self) -> dict[str, Fingerprint]:
        """Those of the paths that are files, by their arguments."""
        paths = self.paths()
        seen = self._board.fingerprints(list(paths.values()))
        return {name: seen[path] for name, path in paths.items() if path in seen}

    def describe(self) -> Workload:
        """Files that have changed since the first call are the workload's output."""
        seen = self.fingerprints()
        first = self._first_seen = self._first_seen or seen
        files = {name: each.sha256 for name, each in seen.items() if each == first.get(name)}
        label = self._config.name or (PROBE_LABEL if self._config.probe else label_of(self._argv))
        return Workload(label, self._argv, self.cwd, files, self._search_paths)

    def _not_found(self, name: str) -> SetupError:
        board, path = self._board, self._board.path(name, self.cwd)
        cause = f"The workload '{name}' was not found on {board.name}."
        if board.exists(path) and "/" not in name:
            return SetupError(cause, f"Write ./{name} for the one in {self.cwd}.")
        if board.exists(path):
            return SetupError(
                f"{path} is not executable.", "Use chmod +x, or name its interpreter."
            )
        if " " in name:
            return SetupError(cause, "Give its words without quotes around them all.")
        copying = " --copy sends files to the board first." if board.is_remote else ""
        fix = f"Check its path, from {self.cwd}.{copying}"
        if self._config.metrics and "/" not in name:
            fix += "\nIf it is a metric, join it to --metrics with a comma and no space."
        return SetupError(cause, fix)


def _command_and_directory(board: Board, config: Config) -> tuple[tuple[str, ...], str]:
    if config.probe:
        version = hashlib.sha256(probe.source()).hexdigest()[:12]
        return ("./probe",), f"{board.cache}/probe-{version}"
    if config.workload:
        return config.workload, board.path(config.cwd)
    if board.demo_workload:
        directory, name = os.path.split(board.demo_workload)
        return (f"./{name}",), directory
    raise InputError("There is no workload to profile.", "Give its command after `--`.")


def label_of(argv: tuple[str, ...], quote: Callable[[str], str] = shlex.quote) -> str:
    line = " ".join(" ".join(map(quote, argv)).split())
    return line if len(line) <= _LABEL_LENGTH else line[: _LABEL_LENGTH - 3] + "..."


def _build_probe(board: Board, directory: str) -> None:
    program = f"{directory}/probe"
    if board.identity.simulated:  # Its profilers only pretend that the kernels run.
        board.put(program, probe.SIMULATED, 0o755)
        return
    if board.programs([program]):
        return
    compilers = board.programs([*probe.NVCC_LOCATIONS, "nvcc"])
    if not compilers:
        raise SetupError(f"--probe needs nvcc, and {board.name} has none.", probe.GET_TOOLKIT)
    board.put(f"{program}.cu", probe.source(), 0o644)
    failures = []
    for nvcc in compilers:  # Only one of several toolkits may know this GPU.
        built = _compile_probe(board, nvcc, directory)
        if built.succeeded:
            return
        failures.append(built.lines)
    raise probe.build_failure(compilers[0], failures[0])


def _compile_probe(board: Board, nvcc: str, directory: str) -> Output:
    build = probe.build_command(nvcc, board.identity.soc, "probe.cu", "draft")
    # A reset must not leave half a program under the final name.
    script = f"{shlex.join(build)} && sync && mv draft probe"
    ids = board.login.ids if board.is_root else {}
    return board.output_of(Order(("/bin/sh", "-c", script), cwd=directory, limit_s=600, ids=ids))


def _files_in(source: Path) -> Iterator[tuple[Path, str]]:
    if not source.exists():
        raise InputError(f"There is nothing to copy at {source}.", "Check --copy.")
    for path in sorted(source.rglob("*")) if source.is_dir() else [source]:
        if path.is_file():
            yield path, str(path.relative_to(source.parent))


def _upload(board: Board, file: Path, destination: str) -> None:
    if not board.is_remote and os.path.realpath(destination) == os.path.realpath(file):
        return
    mode = file.stat().st_mode & 0o777 | stat.S_IWUSR  # The later pieces are appended to it.
    there = board.fingerprints([destination]).get(destination)
    if there and there.sha256 == digest(str(file)):
        if there.mode != mode:
            with suppress(SetupError):  # A FAT disk has no modes. `find` tells if that matters.
                board.put(destination, b"", mode, append=True)
        return
    with file.open("rb") as content:
        board.put(destination, content.read(_PIECE_BYTES), mode)
        while piece := content.read(_PIECE_BYTES):
            board.put(destination, piece, mode, append=True)

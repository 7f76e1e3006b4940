"""Run one command within its limits, and leave nothing of it behind."""

import contextlib
import glob
import os
import shutil
import subprocess
from typing import Any, Callable, Dict, List, Optional

from . import processes
from .capture import FileSender, Send, StreamSender
from .clock import Clock
from .duration import DurationEnforcer
from .evidence import KernelLog
from .host import HostConnection
from .sampler import Sampler
from .system import System, become
from .wire import CHUNK_BYTES, Message, Refusal

_FLUSH_S = 0.5
_CLEANUP_S = 20.0
# How fast a process can take memory, which decides how often the free memory needs a look.
_FASTEST_GROWTH_BYTES_PER_S = 4 * 2**30


class Supervisor:
    """Runs one order, which holds the fields of `sweeper.boards.orders.Order`."""

    def __init__(
        self,
        order: Message,
        folder: str,
        system: System,
        clock: Clock,
        host: HostConnection,
        send: Send,
        free_memory: Callable[[], Optional[int]],
        free_disk: Callable[[str], float],
    ) -> None:
        self._order = order
        self._folder = folder
        # One for all attempts, because caches such as torch.compile's live there.
        self._temporary = os.path.join(os.path.dirname(folder), "tmp")
        self._clock = clock
        self._host = host
        self._free_memory = free_memory
        self._free_disk = free_disk
        self._streams = [StreamSender(name, order["max_output"], send) for name in order["streams"]]
        self._stdout, self._stderr, self._kernel_stream = self._streams
        self._files = FileSender(folder, order["files"], send)
        self._kernel_log = KernelLog(system)
        self._sampler = Sampler(system, order["samples"], send) if order["samples"] else None
        self._pipes = {}  # type: Dict[int, StreamSender]
        self._disk_floors = {}  # type: Dict[str, float]
        self._progress_s = 0.0
        self.survivors = processes.Survivors([], [])

    def run(
        self, mark: str, on_start: Callable[[int], None], on_tick: Callable[[], None]
    ) -> Message:
        """Run the command, and return the fields of `sweeper.boards.orders.Ended`.

        `mark` goes into its environment, so that a later agent can find what it left running.
        `on_start` gets its pid, and `on_tick` is called twice a second.
        """
        try:
            self._make_folders()
            if self._sampler:
                self._sampler.start()
            started = self._clock.now()
            child = self._spawn(self._order["argv"], mark, capture=True)
            duration = DurationEnforcer(self._order["duration"], self._folder, started)
            ending = "cancelled"
            try:
                on_start(child.pid)
                ending = self._watch(child, started, duration, on_tick)
                duration_s = self._clock.now() - started
            finally:
                self._end(ending, mark)
            self._finish(with_files=ending != "log")
        finally:
            self._kernel_log.close()
            if self._sampler:
                self._sampler.stop()
            for pipe in self._pipes:
                os.close(pipe)
            if not self.survivors.stuck:  # A disk that blocks them would block this too.
                self._clear_up()
        return {
            "ending": ending,
            "status": child.returncode if ending == "exited" else None,
            "duration_s": duration_s,
            "stuck": self.survivors.stuck,
            "refused": self.survivors.refused,
            "progress_s": self._progress_s,
            "at_duration": duration.has_signalled,
        }

    @property
    def _ids(self) -> Any:
        """The user to run the command as. Empty if it is to run as the agent does."""
        return self._order["ids"] if self._order["ids"].get("uid") else {}

    def _make_folders(self) -> None:
        for path in (self._folder, self._temporary):
            os.makedirs(path, exist_ok=True)
        os.chmod(self._temporary, 0o1777)  # As /tmp is: root and the user may both write there.
        for name, text in self._order["inputs"].items():
            with open(os.path.join(self._folder, name), "w", encoding="utf-8") as file:
                file.write(text)
        if self._ids:
            for name in [".", *self._order["inputs"]]:
                os.chown(os.path.join(self._folder, name), self._ids["uid"], self._ids["gid"])

    def _clear_up(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        for pattern in self._order["leftovers"]:
            for path in glob.glob(os.path.join(glob.escape(self._temporary), pattern)):
                shutil.rmtree(path, ignore_errors=True)

    def _spawn(self, argv: List[str], mark: str, capture: bool) -> Any:
        order, ids = self._order, self._ids
        environment = dict(order["environment"])
        if not order["leaves_daemons"]:
            environment[processes.MARKER] = mark
            environment["TMPDIR"] = environment.get("TMPDIR") or self._temporary
        with contextlib.ExitStack() as opened:
            stdout = stderr = subprocess.DEVNULL
            if capture:
                stdout = self._open_pipe(self._stdout, opened)
                stderr = self._open_pipe(self._stderr, opened)
            try:
                stdin = os.path.join(order["cwd"], order["stdin"] or os.devnull)
                child = subprocess.Popen(
                    argv,
                    stdin=opened.enter_context(open(stdin, "rb")),
                    stdout=stdout,
                    stderr=stderr,
                    cwd=order["cwd"],
                    env=environment,
                    start_new_session=True,
                    preexec_fn=(lambda: become(ids)) if ids else None,
                )
            except OSError as error:
                raise Refusal("Cannot start {}: {}.".format(argv[0], error), "") from error
        # If memory does run out, the kernel should take the attempt and nothing else.
        score = "/proc/{}/oom_score_adj".format(child.pid)
        with contextlib.suppress(OSError), open(score, "w") as file:
            file.write("0" if order["leaves_daemons"] else "1000")
        return child

    def _open_pipe(self, stream: StreamSender, opened: contextlib.ExitStack) -> int:
        """Make a pipe that feeds a stream. Return its writing end, which `opened` closes."""
        reading, writing = os.pipe()
        opened.callback(os.close, writing)
        os.set_blocking(reading, False)
        self._pipes[reading] = stream
        return writing

    def _watch(
        self, child: Any, started: float, duration: DurationEnforcer, on_tick: Callable[[], None]
    ) -> str:
        """Pass on the output until the command exits or meets a limit, and say which it was."""
        self._note_free_disk()
        limit_s = self._order["limit_s"]
        quiet_s = self._order["quiet_s"] or limit_s
        deadline, logged = started + quiet_s, 0
        flush_at = self._clock.now() + _FLUSH_S / 5
        while child.poll() is None:
            now = self._clock.now()
            headroom = self._memory_headroom()
            if headroom < 0:
                return "memory"
            if self._is_filling_a_disk():
                return "disk"
            if now >= deadline:
                return "limit"
            if self._host.has_request:
                return "cancelled"
            duration.enforce(now)
            if now >= flush_at:
                sizes = self._flush()
                if max(sizes, default=0) > self._order["max_log"]:
                    return "log"
                if sum(sizes) > logged and self._order["quiet_s"]:
                    self._progress_s, logged = now - started, sum(sizes)
                    deadline = min(now + quiet_s, started + limit_s)
                on_tick()
                flush_at = self._clock.now() + _FLUSH_S
            safe_s = max(headroom / _FASTEST_GROWTH_BYTES_PER_S, 0.03)
            pause_s = min(flush_at - now, deadline - now, duration.due_at - now, safe_s)
            for pipe in self._host.wait(pause_s, list(self._pipes)):
                self._read(pipe)
        return "exited"

    def _memory_headroom(self) -> float:
        free = self._free_memory()
        return float("inf") if free is None else float(free - self._order["min_free_memory"])

    def _note_free_disk(self) -> None:
        for path in (self._folder, self._order["cwd"]):
            # A disk that was short of space before is not this attempt's doing.
            self._disk_floors[path] = min(self._order["min_free_disk"], self._free_disk(path) / 2)

    def _is_filling_a_disk(self) -> bool:
        return any(self._free_disk(path) < floor for path, floor in self._disk_floors.items())

    def _read(self, pipe: int) -> bool:
        """Read from a pipe once, and say whether it gave any data."""
        try:
            data = os.read(pipe, CHUNK_BYTES)
        except BlockingIOError:
            return False
        self._pipes[pipe].add(data)
        if not data:
            del self._pipes[pipe]
            os.close(pipe)
        return bool(data)

    def _flush(self) -> List[int]:
        """Send what is new, and return the sizes of the files."""
        self._kernel_stream.add(self._kernel_log.read_new())
        for stream in self._streams:
            stream.flush()
        if self._sampler:
            self._sampler.flush()
        with contextlib.suppress(FileNotFoundError):  # A profiler may replace its file just now.
            self._files.flush()
            return self._files.sizes()
        return []

    def _end(self, ending: str, mark: str) -> None:
        """Kill what is left of the command. If it was cut short, run the order's `after_kill`."""
        grace_s = 0 if ending in ("memory", "disk") else processes.TERM_GRACE_S
        self.survivors = processes.end(processes.descendants, grace_s, self._order["patience_s"])
        if ending != "exited" and self._order["after_kill"] and not any(self.survivors):
            with contextlib.suppress(Refusal, subprocess.TimeoutExpired):
                self._spawn(self._order["after_kill"], mark, capture=False).wait(_CLEANUP_S)
            self.survivors = processes.end(processes.descendants, 0, self._order["patience_s"])

    def _finish(self, with_files: bool) -> None:
        """Send the rest of the output."""
        for pipe in list(self._pipes):
            for _ in range(16):  # Enough for a full pipe, and bounded if a daemon still writes.
                if not self._read(pipe):
                    break
        self._kernel_stream.add(self._kernel_log.read_new())
        for stream in self._streams:
            stream.finish()
        if self._sampler:
            self._sampler.finish()
        if with_files:
            self._files.finish()

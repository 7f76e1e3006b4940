"""A board for the keeper, the guard and the boot unit: files under a root, and fakes for the rest.

Paths and messages are spelt out here, because keepers and units of earlier releases rely on them.
"""

import errno
import json
import math
import os
import socket
from pathlib import Path

from sweeper.agent import keeper
from sweeper.agent.system import System

BOOT_ID = "0b00-71d0"
STATE = "/var/lib/sweeper"
RESETTING = "/run/sweeper/resetting"
RESET_NOTE = "/var/lib/sweeper/last-reset.json"
SOURCES = {"__init__": "", "keeper": "# the keeper", "boot": "# the boot unit"}
KEEPALIVE, SETTIMEOUT, GETTIMEOUT = 0x80045705, 0xC0045706, 0x80045707
GETSUPPORT = 0x80285700


def failure(number):
    return OSError(number, os.strerror(number))


class FakeDriver:
    """A watchdog as Linux has it. By default it grants 1 to 255 s, as an Orin's does."""

    def __init__(self, clock):
        self._clock = clock
        self.nowayout = False
        self.steps = ()  # The only timeouts of a power chip, to which it rounds up.
        self.identity = "Tegra WDT"
        self.has_ioctls = True
        self.open_error = 0
        self.timeout_s = 120
        self.is_open = False
        self.was_opened = False
        self._fires_at = math.inf
        self._has_fired = False
        self._may_stop = False

    @property
    def is_counting(self):
        return self._fires_at < math.inf

    @property
    def has_fired(self):
        return self._has_fired or self._clock.now() >= self._fires_at

    def open(self):
        if self.open_error or self.is_open:
            raise failure(self.open_error or errno.EBUSY)
        self.is_open = self.was_opened = True
        self._feed()
        return self

    def ioctl(self, request, value=0):
        assert self.is_open
        if not self.has_ioctls:
            raise failure(errno.ENOTTY)
        if request == SETTIMEOUT:
            if self.steps:
                value = next((step for step in self.steps if step >= value), self.steps[-1])
            if not 1 <= value <= 255:
                raise failure(errno.EINVAL)
            self.timeout_s = value
        if request == KEEPALIVE:
            self._feed()
        return self.timeout_s if request == GETTIMEOUT else 0

    def query(self, request, size):
        self.ioctl(request)
        assert (request, size) == (GETSUPPORT, 40)
        return bytes(8) + self.identity.encode().ljust(32, b"\0")

    def write(self, data):
        assert self.is_open
        self._may_stop = b"V" in data
        self._feed()

    def close(self):
        self.is_open = False
        self._feed()
        if self._may_stop and not self.nowayout:
            self._fires_at = math.inf

    def _feed(self):
        self._has_fired = self.has_fired
        self._fires_at = self._clock.now() + self.timeout_s


class FakeSystem(System):
    """`acts` holds each command and sysrq request, with its time."""

    def __init__(self, root, clock):
        super().__init__(str(root))
        self._clock = clock
        self.watchdog = FakeDriver(clock)
        self.acts = []
        self.kernel_log = []
        self.programs = {}  # What a command does: a function that gives its output or status.
        self.disk_is_blocked = False
        self.disk_is_full = False
        disk = root.stat().st_dev
        self.disk_statistics = f"/sys/dev/block/{os.major(disk)}:{os.minor(disk)}/stat"
        self.put(self.disk_statistics, "0 0 0 0 0")
        self.put("/proc/sys/kernel/random/boot_id", BOOT_ID)
        self.put("/proc/1/comm", "systemd")
        self.put("/usr/bin/python3", "")
        self.set_nowayout(False)
        for directory in ("/run/systemd/system", "/run/sweeper", STATE):
            self.file(directory).mkdir(parents=True)

    def file(self, path):
        return Path(self.root + path)

    def put(self, path, text=""):
        self.file(path).parent.mkdir(parents=True, exist_ok=True)
        self.file(path).write_text(text)

    def set_nowayout(self, nowayout):
        self.watchdog.nowayout = nowayout
        self.put("/sys/class/watchdog/watchdog0/nowayout", str(int(nowayout)))

    def remove_systemd(self):
        self.file("/run/systemd/system").rmdir()

    def begin_shutdown(self):
        self.programs["systemctl is-system-running"] = lambda: "stopping"

    def times_of(self, act):
        return [time for time, each in self.acts if each == act]

    @property
    def reset_note(self):
        return json.loads(self.read(RESET_NOTE))

    @property
    def is_resetting(self):
        return self.exists(RESETTING)

    def ask(self, *command):
        return self._run(" ".join(command)) or ""

    def shell(self, command):
        return self._run(command) or 0

    def open_device(self, path):
        assert path == "/dev/watchdog"
        return self.watchdog.open()

    def try_write(self, path, text):
        if path == "/proc/sysrq-trigger":
            self._run(f"sysrq {text}")
        elif path == "/dev/kmsg":
            self.kernel_log.append(text)
        else:
            super().try_write(path, text)

    def write(self, path, *arguments, **options):
        if not path.startswith("/run/"):
            self.probe_disk(path)
        super().write(path, *arguments, **options)

    def probe_disk(self, directory):
        if self.disk_is_blocked:
            self._clock.block_until(lambda: not self.disk_is_blocked)
        if self.disk_is_full:
            raise failure(errno.ENOSPC)

    def _run(self, command):
        self.acts.append((self._clock.now(), command))
        return self.programs.get(command, lambda: None)()


class FakeProcess:
    """Runs the real keeper in a thread, in place of a process of its own."""

    def __init__(self, system, clock):
        self._system = system
        self._clock = clock
        self.is_running = False
        self.is_hardened = False
        self.has_twin = False
        self.twin_takes_over = False

    def start(self):
        self.is_running = True
        self._clock.in_thread(self._run)
        self._clock.sleep(0)

    def kill(self):
        self._clock.kill_threads()

    def sigterm(self):
        self._handle_sigterm()

    def ignore_signals(self):
        self._handle_sigterm = lambda: None

    def on_sigterm(self, handle):
        self._handle_sigterm = handle

    def harden(self):
        self.is_hardened = True

    def keep_twin_alive(self):
        takes_over, self.twin_takes_over, self.has_twin = self.twin_takes_over, False, True
        if takes_over:
            self.is_hardened = False
        return takes_over

    def dismiss_twin(self):
        self.has_twin = False

    def _run(self):
        try:
            keeper.run(self._system, self._clock, self)
        finally:
            self.is_running = False
            self._handle_sigterm = None  # With the last reference, the keeper's connection closes.
            if self.is_hardened and self._system.watchdog.is_open:
                self._system.watchdog.close()


class FakeAgent:
    """The agent's end of the keeper's socket."""

    def __init__(self, system, clock):
        self._clock = clock
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(system.root + "/run/sweeper/keeper.sock")

    def guard(self, timeout_s=10, directories=(STATE,)):
        self.tell("guard", timeout_s=timeout_s, directories=directories, attempt={})
        (protection,) = self.heard()
        return protection

    def tell(self, op, **fields):
        self.send({"op": op, **fields})

    def send(self, *requests):
        self.send_bytes("".join(json.dumps(each) + "\n" for each in requests).encode())

    def send_bytes(self, data):
        self._socket.sendall(data)
        self._clock.sleep(0)

    def heard(self):
        data = self._socket.recv(65536) if self._clock.readable([self._socket], 0) else b""
        return [json.loads(line) for line in data.splitlines()]

    def vanish(self):
        self._socket.close()
        self._clock.sleep(0)

"""The board's system files, programs and devices.

Under another root they describe a board that is not real, and nothing outside it is touched.
"""

import contextlib
import fcntl
import glob
import os
import pwd
import re
import struct
import subprocess
import tempfile
from typing import Any, Dict, List, Optional

from . import files

_FIRST_PID_NAMESPACE = "pid:[4026531836]"
_STOCK_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:" + _STOCK_PATH
_PROGRAM_TIMEOUT_S = 30
BOOT_ID = "/proc/sys/kernel/random/boot_id"


def output_of(*command: str) -> Optional[str]:
    """What one of the system's own programs prints, or None if it is missing or hangs."""
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"PATH": _SYSTEM_PATH, "LC_ALL": "C"},
            timeout=_PROGRAM_TIMEOUT_S,
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        return None


class Device:
    """A device file that is open for writing."""

    def __init__(self, path: str) -> None:
        self._descriptor = os.open(path, os.O_WRONLY)

    def ioctl(self, request: int, value: int = 0) -> int:
        answer = fcntl.ioctl(self._descriptor, request, struct.pack("i", value))
        return int(struct.unpack("i", answer)[0])

    def query(self, request: int, size: int) -> bytes:
        return fcntl.ioctl(self._descriptor, request, bytes(size))

    def write(self, data: bytes) -> None:
        os.write(self._descriptor, data)

    def close(self) -> None:
        os.close(self._descriptor)


class System:
    """Reads and writes the board's files. Every path is taken to lie under `root`."""

    def __init__(self, root: str = "") -> None:
        self.root = root

    def path(self, path: str) -> str:
        return self.root + path

    def read(self, path: str) -> str:
        return files.read(self.path(path))

    def write(self, path: str, text: str, mode: int = 0o644, append: bool = False) -> None:
        """Write a file so that it survives a reset."""
        files.write(self.path(path), text.encode(), mode, append)

    def try_write(self, path: str, text: str) -> None:
        """Write to the kernel or to a file in RAM, without a sync and ignoring any failure."""
        with contextlib.suppress(OSError), open(self.path(path), "wb", buffering=0) as file:
            file.write(text.encode(errors="replace"))

    def probe_disk(self, directory: str) -> None:
        """Return once the directory's disk has taken a write."""
        with tempfile.TemporaryFile(dir=self.path(directory)) as file:
            os.write(file.fileno(), b".")
            os.fsync(file.fileno())

    def sync(self) -> None:
        if not self.root:
            os.sync()

    def open_device(self, path: str) -> Device:
        return Device(self.path(path))

    def exists(self, path: str) -> bool:
        return os.path.exists(self.path(path))

    def find(self, pattern: str) -> List[str]:
        """List the paths that match a glob.

        Nothing is cached: a driver may make its files late, as Orin's GPU does at first use.
        """
        paths = glob.glob(glob.escape(self.root) + pattern)
        return sorted(path[len(self.root) :] for path in paths)

    def first(self, *patterns: str) -> str:
        """Read the first file that matches one of these globs and is not empty."""
        texts = (self.read(path) for pattern in patterns for path in self.find(pattern))
        return next(filter(None, texts), "")

    def ask(self, program: str, *arguments: str) -> str:
        """Return what a program prints. Under another root, only a stand-in in there is run."""
        path = self.root + "/usr/bin/" + program if self.root else program
        return (output_of(path, *arguments) or "").strip()

    def shell(self, command: str) -> int:
        """Run a command line, and return its status. Another root needs a stand-in for sh."""
        argv = [self.path("/bin/sh"), "-c", command]
        return subprocess.call(argv, cwd="/", env={"PATH": _STOCK_PATH}, start_new_session=True)

    def unit(self, name: str, *properties: str) -> Dict[str, str]:
        """Read properties of a systemd unit, or with no name of systemd itself."""
        arguments = ["show", "-p", ",".join(properties)]
        if name:
            arguments.append(name)
        text = self.ask("systemctl", *arguments)
        return dict(re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE))

    def has_systemd(self) -> bool:
        return self.exists("/run/systemd/system")

    def is_stopping(self) -> bool:
        return self.has_systemd() and self.ask("systemctl", "is-system-running") == "stopping"

    def is_container(self) -> bool:
        marks = ("/.dockerenv", "/run/.containerenv", "/run/systemd/container")
        with contextlib.suppress(OSError):
            if os.readlink(self.path("/proc/self/ns/pid")) != _FIRST_PID_NAMESPACE:
                return True
        return any(map(self.exists, marks))

    def facts(self) -> Dict[str, Any]:
        machine = os.uname()
        release = self.read("/etc/nv_tegra_release")
        package = ("dpkg-query", "-W", "-f=${Version}", "nvidia-l4t-core")
        compatible = self.read("/proc/device-tree/compatible")
        return {
            "compatible": compatible,
            "device_tree_source": self.read("/proc/device-tree/nvidia,dtsfilename"),
            "tegra_release": release,
            "l4t_package": self.ask(*package) if compatible and not release else "",
            "cuda": self.first("/usr/local/cuda/version.txt", "/usr/local/cuda/version.json"),
            "serial": self.first("/proc/device-tree/serial-number", "/etc/machine-id"),
            "perf_paranoia": self.read("/proc/sys/kernel/perf_event_paranoid"),
            "boot_id": self.read(BOOT_ID),
            "container": self.is_container(),
            "systemd": self.has_systemd(),
            "machine": machine.machine,
            "kernel": self.read("/proc/sys/kernel/osrelease") or machine.release,
            "hostname": machine.nodename,
        }


def free_disk_bytes(path: str) -> float:
    try:
        usage = os.statvfs(path)
    except OSError:
        return float("inf")
    return usage.f_bavail * usage.f_frsize


def login() -> Dict[str, Any]:
    """Report who started the agent, and with which environment."""
    # Python adds to os.environ on its own; this is what it was given.
    with open("/proc/self/environ", "rb") as file:
        pairs = [os.fsdecode(entry).partition("=") for entry in file.read().split(b"\0")]
    environment = {name: value for name, _, value in pairs if name}
    user, home = str(os.getuid()), environment.get("HOME", "/")
    with contextlib.suppress(KeyError):
        user = pwd.getpwuid(os.getuid()).pw_name
    ids = {"uid": os.getuid(), "gid": os.getgid(), "groups": os.getgroups()}
    return {"user": user, "home": home, "environment": environment, "ids": ids}


def become(ids: Dict[str, Any]) -> None:
    """Give up root for the ids that `login` reported."""
    os.setgroups(ids["groups"])
    os.setgid(ids["gid"])
    os.setuid(ids["uid"])

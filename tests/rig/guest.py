"""The guest from inside: commands and files over SSH."""

from __future__ import annotations

import contextlib
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path, PurePosixPath

from tests.rig.image import CHECKOUT, DEBIAN_PYTHON
from tests.rig.machine import Machine, Setup

USERS = ("tester", "asker", "root")
BOOT_TIMEOUT_S = 180
BOOT_ID_FILE = "/proc/sys/kernel/random/boot_id"

# No keepalives or time limits here: noticing a dead board is sweeper's own job.
SSH_HOST = """\
Host {alias}
  HostName 127.0.0.1
  Port {port}
  User {user}
  IdentityFile "{image}/key"
  IdentitiesOnly yes
  IdentityAgent none
  HostKeyAlias guest
  UserKnownHostsFile "{image}/known_hosts"
  StrictHostKeyChecking yes
"""

POLL = """\
for _ in $(seq 60); do
    output=$(eval {command}) && exec echo "$output"
    sleep 1
done
exit 1
"""

LAUNCHER = """\
#!/opt/sweeper/bin/python
import sys
from sweeper.cli.main import main
sys.exit(main())
"""


class GuestError(AssertionError):
    """The guest did not do what a test asked of it."""


class Guest(Machine):
    """A Debian machine whose kernel may freeze.

    `ssh -F guest.ssh_config guest-USER` logs in as `tester` (passwordless sudo), `asker` (sudo
    asks for `image.ASKER_PASSWORD`) or `root`. Relative paths start at the user's home.
    """

    def __init__(self, directory: Path, setup: Setup) -> None:
        super().__init__(directory, setup)
        self.ssh_config = self.directory / "ssh_config"
        hosts = (
            SSH_HOST.format(alias=self.host(user), user=user, port=self.ssh_port, image=self.image)
            for user in USERS
        )
        self.ssh_config.write_text("".join(hosts), encoding="utf-8")

    @staticmethod
    def host(user: str = "tester") -> str:
        """The alias in `ssh_config` that logs in as `user`."""
        if user not in USERS:
            raise ValueError(f"the guest has no user {user!r}, only {USERS}")
        return f"guest-{user}"

    def run(
        self,
        command: str,
        *,
        user: str = "tester",
        check: bool = True,
        input: str | bytes = b"",
        timeout_s: float = 120,
    ) -> subprocess.CompletedProcess[str]:
        """Runs a shell command line. The status is 255 if the guest dies under it."""
        result = self._ssh(command, user, check=check, input=input, timeout_s=timeout_s)
        output = (stream.decode(errors="replace") for stream in (result.stdout, result.stderr))
        return subprocess.CompletedProcess(command, result.returncode, *output)

    def start(self, command: str, *, user: str = "tester", log: str = "/dev/null") -> int:
        """Starts a command line that outlives the connection; returns its process group's id."""
        # Job control gives it a group of its own, and keeps bash from making it ignore SIGINT.
        job = f"bash -c {shlex.quote(command)} </dev/null >{shlex.quote(log)} 2>&1"
        return int(self.run(f"set -m; {job} & echo $!", user=user).stdout)

    def put(
        self, path: str, content: str | bytes, *, user: str = "tester", mode: int = 0o644
    ) -> None:
        """Writes a file and its folders, durably enough to survive a reset."""
        folder, file = shlex.quote(str(PurePosixPath(path).parent)), shlex.quote(path)
        write = f"mkdir -p {folder} && cat >{file} && chmod {mode:o} {file} && sync"
        self.run(write, user=user, input=content)

    def read(self, path: str, *, user: str = "tester") -> str:
        return self.run(f"cat {shlex.quote(path)}", user=user).stdout

    def fetch(self, directory: str, destination: Path, *, user: str = "tester") -> Path:
        """Copies what a directory holds into `destination` on the host, and returns that."""
        archive = self._ssh(f"tar -cC {shlex.quote(directory)} .", user).stdout
        destination.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "--no-same-owner", "-xC", destination], input=archive, check=True)
        return destination

    def send(self, directory: Path, destination: str) -> None:
        """Copies what a directory on the host holds into the guest, durably and as root's."""
        pack = ["tar", "--owner=0", "--group=0", "--mode=u=rwX,go=rX", "-cC", directory, "."]
        folder = shlex.quote(destination)
        unpack = f"mkdir -p {folder} && tar -xC {folder} && sync"
        self.run(unpack, user="root", input=subprocess.check_output(pack))

    def install_sweeper(self) -> None:
        """Installs this checkout's package, with a `sweeper` command on every user's PATH."""
        with tempfile.TemporaryDirectory() as staging:
            stale = shutil.ignore_patterns("__pycache__")
            shutil.copytree(CHECKOUT / "sweeper", Path(staging, "sweeper"), ignore=stale)
            # Compiled on the host, which is many times faster at it.
            subprocess.run([DEBIAN_PYTHON, "-m", "compileall", "-q", staging], check=True)
            packages = self.run("echo /opt/sweeper/lib/python3*/site-packages").stdout.strip()
            self.send(Path(staging), packages)
        self.put("/usr/local/bin/sweeper", LAUNCHER, user="root", mode=0o755)

    @property
    def boot_id(self) -> str:
        return self.wait_until(f"cat {BOOT_ID_FILE}").strip()

    def wait_for_ssh(self, *, timeout_s: float = BOOT_TIMEOUT_S) -> None:
        self.wait_until("true", timeout_s=timeout_s)

    def wait_for_new_boot(self, old_boot_id: str, *, timeout_s: float = BOOT_TIMEOUT_S) -> None:
        self.wait_until(f"grep -v {old_boot_id} {BOOT_ID_FILE}", timeout_s=timeout_s)

    def wait_until(
        self, command: str, *, user: str = "tester", timeout_s: float = BOOT_TIMEOUT_S
    ) -> str:
        """Repeats a command, through freezes and resets, until it succeeds; returns its output."""
        # The guest does most of the repeating: logins would take the CPU from what is awaited.
        tries = POLL.format(command=shlex.quote(command))
        deadline = time.monotonic() + timeout_s
        last_answer = "none"
        while (left_s := deadline - time.monotonic()) > 0:
            # A short one notices a reset sooner, but on a busy host no login is that quick.
            patience_s = int(min(4 + (timeout_s - left_s) / 10, 20))
            with contextlib.suppress(subprocess.TimeoutExpired):
                result = self._ssh(
                    tries, user, check=False, timeout_s=left_s, patience_s=patience_s
                )
                if result.returncode == 0:
                    return result.stdout.decode(errors="replace")
                last_answer = _describe(result)
                time.sleep(0.2)
        raise GuestError(f"{command!r} did not succeed in {timeout_s} s; last: {last_answer}")

    def _ssh(
        self,
        command: str,
        user: str,
        *,
        check: bool = True,
        input: str | bytes = b"",
        timeout_s: float = 120,
        patience_s: int = 20,
    ) -> subprocess.CompletedProcess[bytes]:
        """`patience_s` is how long a silent guest is waited for."""
        options = [
            "-oBatchMode=yes",
            f"-oConnectTimeout={patience_s}",
            f"-oServerAliveInterval={patience_s // 2}",
            "-oServerAliveCountMax=2",
        ]
        result = subprocess.run(
            ["ssh", "-F", self.ssh_config, *options, self.host(user), command],
            input=input.encode() if isinstance(input, str) else input,
            capture_output=True,
            timeout=timeout_s,
        )
        if check and result.returncode != 0:
            raise GuestError(f"{command!r} failed for {user}: {_describe(result)}")
        return result


def _describe(result: subprocess.CompletedProcess[bytes]) -> str:
    return f"status {result.returncode}\n{(result.stdout + result.stderr).decode(errors='replace')}"

"""A board, however it is reached: the requests that its agent answers, with root where needed."""

from __future__ import annotations

import logging
import os
import re
import signal
import sys
from abc import ABC, abstractmethod
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, Callable, Dict, Iterator, List, NamedTuple, Sequence, TypeVar

import msgspec

from sweeper.agent.boot import AGENT_DESCRIPTOR
from sweeper.agent.wire import Wire
from sweeper.boards.identify import identify
from sweeper.boards.link import (
    AGENT_ARGUMENTS,
    PASSWORD_PROMPT,
    AgentFault,
    Link,
    LinkLost,
    NoAgent,
    Sink,
)
from sweeper.boards.logins import Login, with_plain_numbers
from sweeper.boards.messages import (
    BootJob,
    Fingerprint,
    Greeting,
    Guarded,
    InstalledUnit,
    Leftovers,
    ResetEvidence,
    WatchdogDevice,
)
from sweeper.boards.orders import Ended, Order
from sweeper.errors import SetupError
from sweeper.model.attempt import Conditions
from sweeper.model.facts import Facts
from sweeper.model.identity import Identity
from sweeper.model.protection import Protection
from sweeper.pace import Interrupted, Pace
from sweeper.stored import restore

T = TypeVar("T")
_log = logging.getLogger(__name__)

UNREACHABLE = 255  # ssh's own exit status.
_ANSWER_S = 300.0
_FAREWELL_S = 120.0
_PASSWORD_TRIES = 3

# Takes a prompt, and gives None when nobody can be asked.
AskPassword = Callable[[str], "str | None"]


class Unreachable(SetupError):
    """The board cannot be reached now, though it may be later."""


class NoRoot(SetupError):
    """sudo did not give root."""


class Output(NamedTuple):
    """What a command printed."""

    succeeded: bool
    stdout: str
    stderr: str

    @property
    def lines(self) -> list[str]:
        return self.stdout.splitlines() + self.stderr.splitlines()


class Board(ABC):
    """A connection to a board's agent, whose methods in `agent/server.py` answer these requests."""

    name: str
    python = sys.executable
    root = ""  # Where its system files are, if not under /.
    is_this_machine = False
    is_remote = False
    own_protection: Protection | None = None  # Of a board that resets itself without a keeper.
    demo_workload = ""  # A program that it brings along.

    # Each connection finds these anew.
    facts: Facts
    identity: Identity
    login: Login
    scratch: str

    def __init__(self, pace: Pace, ask_password: AskPassword) -> None:
        self.pace = pace
        self.campaign_id = ""  # Set by a campaign, which owns the lock and the boot unit.
        self.is_claimed = False  # By this connection.
        self.is_root = False
        self.profiles_as_root = False
        # Root was taken for a chore of sweeper's own, so none of the user's commands gets it.
        self.has_borrowed_root = False
        self._boot_agent = os.environ.pop(AGENT_DESCRIPTOR, "")  # No workload is to inherit it.
        self.was_started_at_boot = bool(self._boot_agent)
        self._ask_password = ask_password
        self._password: str | None = None  # In memory only, for the connections after a reset.
        self._uses_sudo = False
        self._link: Link | None = None

    @abstractmethod
    def command_for(self, argv: Sequence[str]) -> list[str]:
        """The command on this machine that runs `argv` on the board."""

    @property
    def boot_id(self) -> str:
        return self.facts.boot_id

    @property
    def counts_boots(self) -> bool:
        """Whether the rules for a safe boot apply.

        A container can neither see the service that verifies a boot, nor reset the board.
        """
        return not self.facts.container

    @property
    def is_under_sudo(self) -> bool:
        """Whether a user other than root typed `sudo sweeper`."""
        return self.is_root and not self._uses_sudo and self.login.ids["uid"] != 0

    @property
    def cache(self) -> str:
        return self.path("~/.cache/sweeper")

    @property
    def state_directory(self) -> str:
        """Where its agent keeps notes, if not in the usual place. It then has a lock of its own."""
        return "" if self.root else os.environ.get("SWEEPER_STATE_DIR", "")

    def connect(self) -> None:
        """Start a new agent, with the privilege that the last one had."""
        self.close()
        try:
            self._adopt(self._start(self._uses_sudo), self._uses_sudo)
        except LinkLost as lost:
            raise Unreachable(f"Lost {self.name}: {lost}") from lost

    def become_root(self, why: str) -> None:
        """Replace the agent with one that runs as root. `why` names the need, for the error.

        One root agent serves until the next reset, so sudo's own time limit never matters.
        """
        if self.is_root:
            return
        try:
            link = self._start(with_sudo=True)
        except NoRoot as refusal:
            raise NoRoot(f"{why} needs root, and {refusal.cause}", refusal.fix) from refusal
        self.close()
        self._adopt(link, with_sudo=True)
        self._uses_sudo = True

    def profile_as_root(self, why: str) -> None:
        self.become_root(why)
        self.profiles_as_root = True

    def claim(self, sweep_id: str, patience_s: float) -> Leftovers:
        """Lock the board, and end whatever a killed sweep left running on it."""
        leftovers = self._ask(
            Leftovers, "claim", sweep_id=sweep_id, patience_s=patience_s, owner=self.campaign_id
        )
        self.is_claimed = True
        return leftovers

    def still_holds(self) -> bool:
        """Whether the connection that claimed the board is still there."""
        self.is_claimed = self.is_claimed and self.answers()
        return self.is_claimed

    def is_going_down(self) -> bool:
        return self._ask(bool, "is_going_down")

    def run(self, attempt: int, order: Order, sink: Sink) -> Ended:
        """Run an order as this attempt, and pass its output to `sink` as it comes."""
        if not self.profiles_as_root and not order.leaves_daemons and self.is_root:
            order = replace(order, ids=self.login.ids)
        arguments = {"attempt": attempt, "order": msgspec.to_builtins(order)}
        killing_s = 2 * order.patience_s + 60
        ended = self._open_link().call("run", arguments, self.pace, order.limit_s + killing_s, sink)
        return restore(Ended, ended)

    def output_of(self, order: Order) -> Output:
        """Run a command that is no attempt, in the user's environment."""
        environment = with_plain_numbers({**self.login.environment, **order.environment})
        order = replace(order, environment=environment)
        printed: dict[str, bytearray] = defaultdict(bytearray)
        ended = self.run(0, order, lambda name, _, data: printed[name].extend(data))
        stdout, stderr = (printed[name].decode(errors="replace") for name in order.streams[:2])
        _log.debug("%s ended with %s", " ".join(order.argv[:2]), ended.status)
        return Output(ended.status == 0, stdout, stderr)

    def conditions(self) -> Conditions:
        return self._ask(Conditions, "conditions")

    def forbids_sensors(self) -> bool:
        """Whether it has power files that the agent may not read."""
        return self._ask(bool, "forbids_sensors")

    def unit(self, name: str, properties: Sequence[str]) -> dict[str, str]:
        """Read these properties of a systemd unit, and the `SystemState`."""
        return self._ask(Dict[str, str], "unit", name=name, properties=properties)

    def pstore(self) -> dict[str, str]:
        return self._ask(Dict[str, str], "pstore")

    def last_reset(self, boot_id: str) -> ResetEvidence:
        """Collect what is left of the boot that had this id."""
        return self._ask(ResetEvidence, "last_reset", boot_id=boot_id)

    def programs(
        self, patterns: Sequence[str], cwd: str = "", path: str | None = None
    ) -> list[str]:
        """Find executables by name, path or glob. `path` takes the place of the user's PATH."""
        if path is None:
            path = self.login.environment.get("PATH", "")
        cwd = cwd or self.login.home
        found = self._ask(List[str], "programs", patterns=patterns, cwd=cwd, search_path=path)
        return list(dict.fromkeys(found))

    def installed(self, name: str, locations: Sequence[str]) -> list[str]:
        """Find a tool's copies. On a Jetson, JetPack's own come before those on the PATH."""
        return self.programs([*locations, name] if self.identity.is_jetson else [name, *locations])

    def fingerprints(self, paths: Sequence[str]) -> dict[str, Fingerprint]:
        """Hash those of the paths that are readable files."""
        return self._ask(Dict[str, Fingerprint], "fingerprints", paths=paths)

    def is_directory(self, path: str) -> bool:
        return self._ask(bool, "is_directory", path=path)

    def exists(self, path: str) -> bool:
        return self._ask(bool, "exists", path=path)

    def put(self, path: str, data: bytes, mode: int, append: bool = False) -> None:
        """Write a piece of a file, as the user."""
        arguments = {"path": path, "mode": mode, "append": append, "ids": self.login.ids}
        self._open_link().call("put", arguments, self.pace, _ANSWER_S, payload=data)

    def inspect_watchdog(self) -> WatchdogDevice:
        return self._ask(WatchdogDevice, "inspect_watchdog")

    def guard(self, timeout_s: int, directories: Sequence[str]) -> Guarded:
        """Have the keeper feed the watchdog, and watch the disks of these directories."""
        return self._ask(Guarded, "guard", timeout_s=timeout_s, directories=directories)

    def reset(self, reason: str) -> None:
        self._ask(type(None), "reset", reason=reason)

    def boot_units(self) -> list[InstalledUnit]:
        return self._ask(List[InstalledUnit], "boot_units")

    def remove_boot_unit(self, sweep_id: str) -> None:
        self._ask(type(None), "remove_boot_unit", sweep_id=sweep_id)

    def install_boot_unit(self, job: BootJob) -> str:
        """Install the unit that resumes a sweep at boot, and return its name."""
        return self._ask(str, "install_boot_unit", job=asdict(job))

    def answers(self) -> bool:
        """Whether the agent is there, and idle. No signal or budget cuts this short."""
        try:
            self._open_link().call("cancel", {}, Pace(), _FAREWELL_S)
        except (LinkLost, AgentFault):
            return False
        return True

    def leave(self, is_journaled: bool, has_boot_unit: bool) -> None:
        """Release the watchdog, and remove the boot unit if there is one.

        `is_journaled` says that the last attempt's outcome is recorded, so that the witness need
        not note it.
        """
        if self.was_started_at_boot and self.pace.signal_number:
            has_boot_unit = False  # Only the unit can tell `systemctl stop` from a restart.
        arguments = {"is_journaled": is_journaled, "has_boot_unit": has_boot_unit}
        with suppress(LinkLost, AgentFault):
            self._open_link().call("leave", arguments, Pace(), _FAREWELL_S)

    def close(self) -> None:
        if self._link:
            self._link.close()
        self._link, self.is_claimed = None, False

    def path(self, path: str, cwd: str = "") -> str:
        """Make a path on the board absolute."""
        expanded = re.sub(r"^~(?=/|$)", lambda _: self.login.home, path)
        return os.path.normpath(os.path.join(cwd or self.login.home, expanded))

    def _ask(self, answer: type[T], request: str, **arguments: Any) -> T:
        return restore(answer, self._open_link().call(request, arguments, self.pace, _ANSWER_S))

    def _open_link(self) -> Link:
        if not self._link:
            raise LinkLost
        return self._link

    def _adopt(self, link: Link, with_sudo: bool) -> None:
        """Use this link from now on, and learn the board's facts and user through it."""
        self._link = link
        if self.is_remote:
            link.keep_alive()
        hello = self._ask(Dict[str, Any], "hello", root=self.root, state=self.state_directory)
        greeting, login = restore(Greeting, hello["facts"]), restore(Login, hello["login"])
        self.facts, self.scratch = restore(Facts, hello["facts"]), greeting.scratch
        self.is_root = login.ids["uid"] == 0
        if not with_sudo:
            self.login = login.over_ssh() if self.is_remote else login.before_sudo()
        self.identity = self._identify()
        _log.info("Connected to %s as %s, in boot %s", self.identity, login.user, self.boot_id)
        if greeting.going_down:
            raise Unreachable(f"{self.name} is shutting down.", "Wait until it is back.")

    def _identify(self) -> Identity:
        return identify(self.facts, self.login)

    def _start(self, with_sudo: bool) -> Link:
        command = [self.python, *AGENT_ARGUMENTS]
        try:
            if with_sudo and self.is_this_machine and self._boot_agent:
                descriptor, self._boot_agent = int(self._boot_agent), ""
                link = Link(Wire(descriptor, descriptor))
            else:
                sudo = ["sudo", "-S", "-p", PASSWORD_PROMPT, "--"] if with_sudo else []
                link = Link.spawn(self.command_for([*sudo, *command]))
            link.start_agent(self.pace, self._passwords())
        except NoAgent as failure:
            error = self._explain(failure, with_sudo)
            if isinstance(error, NoRoot) and self.was_started_at_boot:
                # The unit's root agent has died. Ending like this has the unit start both again.
                raise Interrupted(signal.SIGTERM) from error
            raise error from failure
        return link

    def _passwords(self) -> Iterator[str]:
        """What to answer each time that sudo asks: the last password, and then the user's."""
        prompt = f"[sudo] password for {self.login.user} on {self.name}: "
        for number in range(_PASSWORD_TRIES):
            if number > 0 or self._password is None:
                self._password = self._ask_password(prompt)
            if self._password is None:
                return
            yield self._password
        self._password = None

    def _explain(self, failure: NoAgent, with_sudo: bool) -> SetupError:
        """Make the error for an agent that did not start, with the likeliest fix."""
        name, said = self.name, " ".join(failure.said.split()) or "no answer"
        _log.info("No agent started on %s (exit %s): %s", name, failure.status, said)
        # sudo may have grumbled about the host name just before the connection was lost.
        if with_sudo and "sudo" in said and failure.status != UNREACHABLE:
            as_root = f"log in to {name} as root" if self.is_remote else "use `sudo sweeper`"
            return NoRoot(
                f"sudo did not give it ({said}).",
                "Start sweeper in a terminal, where it asks for the password once. Or set "
                f"SUDO_ASKPASS, or {as_root}, or allow sudo without a password:\n"
                f"  echo '{self.login.user} ALL=(ALL) NOPASSWD: ALL' | "
                "sudo tee /etc/sudoers.d/sweeper",
            )
        if failure.status == 127:
            return SetupError(
                f"Cannot start the agent on {name}: {said}",
                "The host needs OpenSSH's client, and the board needs python3 (3.5 or later).",
            )
        if failure.status == UNREACHABLE and self.is_remote:
            return Unreachable(
                f"Cannot reach {name} over SSH: {said}",
                f"`ssh {name} true` must work without a question. Accept its host key once, and "
                f"set up a key with `ssh-copy-id {name}`.",
            )
        return Unreachable(f"Cannot start the agent on {name}: {said}")

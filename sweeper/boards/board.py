"""A board, however it is reached, and with root where that is needed."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, Callable, NamedTuple, Sequence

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
from sweeper.boards.orders import Ended, Order
from sweeper.boards.transports import UNREACHABLE, Simulated, Transport
from sweeper.errors import SetupError
from sweeper.model.identity import Identity
from sweeper.pace import Pace
from sweeper.stored import restore

_ANSWER_S = 300.0
_FAREWELL_S = 120.0
_PASSWORD_TRIES = 3

# Takes a prompt, and gives None when nobody can be asked.
AskPassword = Callable[[str], "str | None"]


class Unreachable(SetupError):
    """No connection now; there may be one later."""


class NoRoot(SetupError):
    pass


class Output(NamedTuple):
    succeeded: bool
    stdout: str
    stderr: str

    @property
    def lines(self) -> list[str]:
        return self.stdout.splitlines() + self.stderr.splitlines()


class Board:
    facts: dict[str, Any]
    identity: Identity
    login: Login

    def __init__(self, transport: Transport, pace: Pace, ask_password: AskPassword) -> None:
        self.transport = transport
        self.pace = pace
        self.is_root = False
        self.profiles_as_root = False
        self._boot_agent = os.environ.pop(AGENT_DESCRIPTOR, "")  # No workload is to inherit it.
        self.was_started_at_boot = bool(self._boot_agent)
        self._ask_password = ask_password
        self._password: str | None = None  # In memory only, for the connections after a reset.
        self._uses_sudo = False
        self._link: Link | None = None

    @property
    def boot_id(self) -> str:
        return str(self.facts["boot_id"])

    def connect(self) -> None:
        """Start a new agent, with the privilege that the last one had."""
        self.close()
        try:
            self._adopt(self._start(self._uses_sudo), self._uses_sudo)
        except LinkLost as lost:
            raise Unreachable(f"Lost {self.transport.name}: {lost}") from lost

    def become_root(self, why: str) -> None:
        """One root agent serves until the next reset, so sudo's own time limit never matters."""
        if self.is_root:
            return
        try:
            link = self._start(with_sudo=True)
        except NoRoot as refusal:
            raise NoRoot(f"{why} needs root, and {refusal.cause}", refusal.fix) from refusal
        self.close()
        self._adopt(link, with_sudo=True)
        self._uses_sudo = True

    def ask(self, op: str, payload: bytes = b"", **arguments: Any) -> Any:
        """Call a method of `sweeper.agent.server.Agent`."""
        return self._open_link().call(op, arguments, self.pace, _ANSWER_S, payload=payload)

    def run(self, attempt: int, order: Order, sink: Sink) -> Ended:
        if not self.profiles_as_root and not order.leaves_daemons and self._uses_sudo:
            order = replace(order, ids=self.login.ids)
        arguments = {"attempt": attempt, "order": asdict(order)}
        killing_s = 2 * order.patience_s + 60
        ended = self._open_link().call("run", arguments, self.pace, order.limit_s + killing_s, sink)
        return restore(Ended, ended)

    def output_of(self, argv: Sequence[str], **settings: Any) -> Output:
        """Run a command that is no attempt. The settings are fields of `Order`."""
        printed = {"stdout": bytearray(), "stderr": bytearray()}
        order = Order(tuple(argv), with_plain_numbers(self.login.environment), **settings)
        ended = self.run(
            0, order, lambda name, _, data: printed.get(name, bytearray()).extend(data)
        )
        return Output(ended.status == 0, *(d.decode(errors="replace") for d in printed.values()))

    def path(self, path: str, cwd: str = "") -> str:
        """Make a path on the board absolute."""
        expanded = re.sub(r"^~(?=/|$)", lambda _: self.login.home, path)
        return os.path.normpath(os.path.join(cwd or self.login.home, expanded))

    def answers(self) -> bool:
        """Whether the agent is there, and idle. No signal or budget cuts this short."""
        try:
            self._open_link().call("cancel", {}, Pace(), _FAREWELL_S)
        except (LinkLost, AgentFault):
            return False
        return True

    def leave(self, is_journaled: bool, has_boot_unit: bool) -> None:
        arguments = {"is_journaled": is_journaled, "has_boot_unit": has_boot_unit}
        with suppress(LinkLost, AgentFault):
            self._open_link().call("leave", arguments, Pace(), _FAREWELL_S)

    def close(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    def _open_link(self) -> Link:
        if not self._link:
            raise LinkLost
        return self._link

    def _adopt(self, link: Link, with_sudo: bool) -> None:
        self._link = link
        if self.transport.is_remote:
            link.keep_alive()
        is_simulated = isinstance(self.transport, Simulated)
        state = "" if is_simulated else os.environ.get("SWEEPER_STATE_DIR", "")
        hello = self.ask("hello", root=self.transport.root, state=state)
        self.facts, login = hello["facts"], Login(**hello["login"])
        self.is_root = login.ids["uid"] == 0
        if not with_sudo:
            self.login = login.over_ssh() if self.transport.is_remote else login.before_sudo()
        person = {"user": self.login.user, "home": self.login.home}
        self.identity = identify({**self.facts, **person}, is_simulated)
        if self.facts["going_down"]:
            raise Unreachable(f"{self.transport.name} is shutting down.", "Wait until it is back.")

    def _start(self, with_sudo: bool) -> Link:
        command = [self.transport.python, *AGENT_ARGUMENTS]
        answers = self._passwords()
        try:
            if with_sudo and self.transport.is_this_machine and self._boot_agent:
                descriptor, self._boot_agent = int(self._boot_agent), ""
                link = Link(Wire(descriptor, descriptor))
            else:
                sudo = ["sudo", "-S", "-p", PASSWORD_PROMPT, "--"] if with_sudo else []
                link = Link.spawn(self.transport.command([*sudo, *command]))
            link.start_agent(self.pace, answers)
        except NoAgent as failure:
            raise self._explain(failure, with_sudo) from failure
        return link

    def _passwords(self) -> Callable[[], str | None]:
        tries = iter(range(_PASSWORD_TRIES))

        def answer() -> str | None:
            number = next(tries, None)
            if number or self._password is None:
                prompt = f"[sudo] password for {self.login.user} on {self.transport.name}: "
                self._password = None if number is None else self._ask_password(prompt)
            return None if number is None else self._password

        return answer

    def _explain(self, failure: NoAgent, with_sudo: bool) -> SetupError:
        name, said = self.transport.name, " ".join(failure.said.split()) or "no answer"
        # sudo may have grumbled about the host name just before the connection was lost.
        if with_sudo and "sudo" in said and failure.status != UNREACHABLE:
            as_root = (
                f"log in to {name} as root" if self.transport.is_remote else "use `sudo sweeper`"
            )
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
        if failure.status == UNREACHABLE and self.transport.is_remote:
            return Unreachable(
                f"Cannot reach {name} over SSH: {said}",
                f"`ssh {name} true` must work without a question. Accept its host key once, and "
                f"set up a key with `ssh-copy-id {name}`.",
            )
        return Unreachable(f"Cannot start the agent on {name}: {said}")

"""The daemon that feeds the watchdog while the board is well, and resets it when it is not.

It guards the board while an agent is connected. Afterwards it releases the device, or, where that
is impossible, goes on feeding it until the next boot and guards the next sweep too.

So an agent may meet a keeper of any release. The answer to `guard` names the keeper's protocol, and
an agent sends nothing that this protocol lacks.

1. The requests are `guard`, `attempt`, `reset` and `release`, and the answer names no protocol. An
   unknown request or field gets no answer, and holds up the requests that are queued behind it.
2. Unknown fields are ignored, and a request that fails is answered with `failed`. The patience
   with a stall follows the granted timeout. The answer to `guard` adds `identity` and `trouble`.
"""

import contextlib
import errno
import os
import socket
from typing import Any, List, Optional, Tuple

from . import health, keeper_process, places
from .clock import Clock
from .keeper_log import LOG, KeeperLog
from .lock import peer_pid
from .reset import ResetSequence
from .system import BOOT_ID, System
from .watchdog import DEVICE, USUAL_TIMEOUT_S, Watchdog, nowayout
from .wire import Closed, Message, Wire

PROTOCOL = 2
_TICK_S = 0.5
_OPENING_TRIES = 6
_TRIES_WHILE_IT_COUNTS = 1200  # Ten minutes, which is longer than any timeout.
_LEAST_PATIENCE_S = 30  # A stall is waited out for this long, however short the watchdog's timeout.
_FIRST_AGENT_S = 60.0  # A keeper to which no agent connects stands down after this.
_LINGER_S = 10.0  # An agent that vanished may have left an attempt that is still dying.


class Keeper:
    """Serves one agent at a time. `_on_guard` answers the request `guard`, and so on.

    `trouble` says why the watchdog could not be opened, unless another process holds it.
    """

    def __init__(
        self,
        system: System,
        clock: Clock,
        listener: socket.socket,
        watchdog: Optional[Watchdog],
        trouble: str,
    ) -> None:
        self._system = system
        self._clock = clock
        self._listener = listener
        self._watchdog = watchdog
        self._trouble = trouble
        self._must_hold = watchdog is not None and nowayout(system) is not False
        self._agent = None  # type: Optional[Tuple[socket.socket, Wire]]
        self._probes = []  # type: List[Any]
        self._patience_s = _LEAST_PATIENCE_S
        self._attempt = {}  # type: Message
        self._leave_at = clock.now() + _FIRST_AGENT_S
        self._planned_reset = None  # type: Optional[Tuple[float, str]]
        self._reset = ResetSequence.left_unfinished(system, clock)
        self._sweeps_guarded = 0
        self.is_done = False

    def tick(self) -> None:
        """Feed the watchdog, serve the agent, and reset or stand down if it is time to."""
        if self._watchdog and (not self._reset or self._reset.wants_feeding):
            self._watchdog.feed()
        try:
            self._listen()
        finally:  # A fault that repeats there must not put off a reset.
            self._act()

    def on_sigterm(self) -> None:
        """Obey SIGTERM only at the end of a shutdown: under nowayout an exit resets the board."""
        is_end_of_shutdown = self._system.read("/proc/1/comm").startswith("systemd-shut")
        if not is_end_of_shutdown:
            LOG.info("Ignored SIGTERM.")
            return
        LOG.info("Got SIGTERM at the end of a shutdown.")
        if self._reset:
            self._reset.hurry()
        else:
            self._stand_down()
            self.is_done = True

    def _act(self) -> None:
        if not self._reset:
            self._look_at_the_board()
        if self._reset:
            self._reset.advance()

    def _look_at_the_board(self) -> None:
        """Begin a reset if one is due or a stall lasts too long.

        Stand down if the agent stays away.
        """
        if self._planned_reset and self._clock.now() >= self._planned_reset[0]:
            self._begin_reset(self._planned_reset[1])
            return
        stalls = [(probe.stalled_s(), probe.trouble) for probe in self._probes]
        longest_s, trouble = max(stalls, default=(0.0, ""))
        if longest_s > self._patience_s:
            self._begin_reset("{} for {:.0f} s".format(trouble, longest_s))
        elif not self._agent and self._clock.now() > self._leave_at and longest_s < 2 * _TICK_S:
            self._stand_down()

    def _listen(self) -> None:
        sources = [self._listener]
        if self._agent:
            sources.append(self._agent[0])
        ready = self._clock.readable(sources, _TICK_S)
        if self._agent and self._agent[0] in ready:
            wire = self._agent[1]
            try:
                wire.fill()
                for message, _ in iter(wire.take, None):
                    self._serve(message)
            except (Closed, ValueError):  # Nothing can be read past a line that is not JSON.
                self._hang_up()
        if self._listener in ready:
            self._hang_up()  # The board's lock allows one agent, so an older one is dead.
            connection = self._listener.accept()[0]
            self._agent = (connection, Wire(connection.fileno(), connection.fileno()))
            LOG.info("An agent connected, process %s.", peer_pid(connection))

    def _serve(self, request: Message) -> None:
        op = request.pop("op", "")
        try:
            getattr(self, "_on_" + op)(**request)
        except Exception as error:
            self._tell({"failed": op, "error": repr(error)})
            LOG.exception("A request failed.")

    def _on_guard(self, timeout_s: int, directories: List[str], attempt: Message, **_: Any) -> None:
        assert self._agent
        self._attempt = attempt
        self._close_probes()
        self._probes = [health.DiskProbe(self._system, self._clock, path) for path in directories]
        self._probes.append(health.AgentProbe(self._system, self._clock, peer_pid(self._agent[0])))
        LOG.info("Guarding a sweep, and watching writes to %s.", ", ".join(directories))
        if self._watchdog:
            self._watchdog.set_timeout(timeout_s)
            LOG.info("Timeout: %s s asked for, %s s granted.", timeout_s, self._watchdog.timeout_s)
        granted_s = self._watchdog.timeout_s if self._watchdog else 0
        self._patience_s = max(granted_s or timeout_s, _LEAST_PATIENCE_S)
        self._sweeps_guarded += 1
        self._tell(
            {
                "protocol": PROTOCOL,
                "armed": self._watchdog is not None,
                "timeout_s": granted_s,
                "identity": self._watchdog.identity if self._watchdog else "",
                "trouble": self._trouble,
                "stays": self._must_hold,
                "is_new": self._sweeps_guarded == 1,
            }
        )

    def _on_attempt(self, attempt: Message, **_: Any) -> None:
        self._attempt = attempt

    def _on_reset(self, reason: str, after_s: float, **_: Any) -> None:
        self._planned_reset = (self._clock.now() + after_s, reason)
        LOG.warning("The agent asked for a reset in %s s: %s", after_s, reason)

    def _on_release(self, **_: Any) -> None:
        LOG.info("The agent's sweep has ended.")
        self._stand_down()
        self._tell({})

    def _begin_reset(self, reason: str) -> None:
        note = dict(self._attempt, reason=reason, orderly_s=min(self._patience_s, 90))
        self._reset = ResetSequence(self._system, self._clock, note)
        self._tell({"resetting": reason})

    def _stand_down(self) -> None:
        """Stop guarding, unless a reset is due. Release the watchdog if it can be stopped."""
        if self._planned_reset or self._reset:
            return
        self._close_probes()
        self._attempt = {}
        self._leave_at = float("inf")
        if self._watchdog and self._must_hold:
            # With no sweep to guard, the timeout only has to be safe.
            self._watchdog.set_timeout(max(self._watchdog.timeout_s, USUAL_TIMEOUT_S))
            LOG.info("Standing down, but feeding on. Timeout: %s s.", self._watchdog.timeout_s)
            return
        LOG.info("Standing down.")
        if self._watchdog:
            self._watchdog.release()
            self._watchdog = None
            LOG.info("Released the watchdog.")
        self.is_done = True

    def _tell(self, message: Message) -> None:
        with contextlib.suppress(Closed):
            if self._agent:
                self._agent[1].send(message)

    def _hang_up(self) -> None:
        if self._agent:
            self._agent[0].close()
            LOG.info("The agent is gone.")
        self._agent = None
        self._leave_at = self._clock.now() + _LINGER_S

    def _close_probes(self) -> None:
        for probe in self._probes:
            probe.close()
        self._probes = []


def main() -> None:
    system = System()
    run(system, Clock(), keeper_process.KeeperProcess(system))


def run(system: System, clock: Clock, process: keeper_process.KeeperProcess) -> None:
    """Be the board's keeper until it is done, unless there is one already."""
    if system.is_container():
        return
    # Exiting would not close these while a thread of ours is stuck in a write to the disk.
    with keeper_process.open_lock(system) as lock:
        if keeper_process.become_the_only_keeper(lock, clock):
            process.ignore_signals()
            process.harden()
            with keeper_process.listen(system) as listener:
                _keep(system, clock, process, listener)


def _keep(
    system: System, clock: Clock, process: keeper_process.KeeperProcess, listener: socket.socket
) -> None:
    """Open the watchdog and tick until done. A twin that takes over starts afresh in this loop."""
    watchdog, trouble = _open_watchdog(system, clock)
    keeper = None  # type: Optional[Keeper]
    while not (keeper and keeper.is_done):
        if process.keep_twin_alive() or not keeper:
            process.harden()
            log = KeeperLog(system, clock)  # Its thread would not survive the twin's fork.
            _log_start(system, watchdog, trouble)
            keeper = Keeper(system, clock, listener, watchdog, trouble)
            process.on_sigterm(keeper.on_sigterm)
        try:
            keeper.tick()
        except Exception:  # No fault of ours may stop the feeding.
            with contextlib.suppress(MemoryError):
                LOG.exception("The keeper's loop failed, and goes on.")
            clock.sleep(_TICK_S)
    with contextlib.suppress(OSError):
        os.unlink(system.path(places.WATCHDOG_HELD))
    process.dismiss_twin()
    log.finish()


def _log_start(system: System, watchdog: Optional[Watchdog], trouble: str) -> None:
    LOG.info("Started as process %s, in boot %s.", os.getpid(), system.read(BOOT_ID))
    if watchdog:
        name = "{} ({})".format(DEVICE, watchdog.identity or "no identity")
        stays = {True: "yes", False: "no", None: "unknown"}[nowayout(system)]
        LOG.info("Holding %s: timeout %s s, nowayout %s.", name, watchdog.timeout_s, stays)
    elif system.exists(DEVICE):
        LOG.info("Not feeding %s: %s.", DEVICE, trouble or "another process holds it")
    else:
        LOG.info("There is no %s.", DEVICE)


def _open_watchdog(system: System, clock: Clock) -> Tuple[Optional[Watchdog], str]:
    """Return the watchdog or None, and what went wrong unless another process holds it."""
    is_counting = system.exists(places.WATCHDOG_HELD)
    for _ in range(_TRIES_WHILE_IT_COUNTS if is_counting else _OPENING_TRIES):
        try:
            watchdog = Watchdog(system.open_device(DEVICE))
        except OSError as error:
            trouble = "" if error.errno == errno.EBUSY else error.strerror or str(error)
            if error.errno in (errno.EBUSY, errno.ENOENT, errno.ENODEV, errno.ENXIO):
                break
        else:
            with contextlib.suppress(OSError):
                system.write(places.WATCHDOG_HELD, "", 0o600)
            return watchdog, ""
        clock.sleep(_TICK_S)  # Any other error may be a passing one.
    return None, trouble

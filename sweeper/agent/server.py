"""The agent's main loop, and its answers to the host's requests."""

import contextlib
import functools
import glob
import hashlib
import json
import os
import shutil
import tempfile
import traceback
from typing import Dict, List, Optional

from . import evidence, files, places, processes, sampler, units, watchdog
from .clock import Clock
from .host import HostConnection
from .keeper_client import KeeperClient
from .lock import BoardLock
from .memory import spare_memory_bytes
from .reset import is_going_down
from .sensors import Sensors
from .simulated import SimulatedSystem
from .supervisor import Supervisor
from .system import System, free_disk_bytes, login
from .wire import Closed, Message, Refusal
from .witness import Witness

_TIME_TO_JOURNAL_S = 20.0  # The host gets this long to record a wedge before the reset begins.


class Agent:
    """A request calls the public method of its name. `check_keeper` and `close` are the loop's."""

    def __init__(
        self, system: System, clock: Clock, host: HostConnection, sources: Dict[str, str]
    ) -> None:
        self._host = host
        self._sources = sources
        self._system = system
        self._clock = clock
        self._is_simulated = False
        self._sensors = Sensors(self._system)
        self._state = places.STATE
        self._board_name = _lock_name("")
        self._has_own_state = False
        self._sweep_id = ""
        self._owner = ""
        self._scratch = ""
        self._lock = None  # type: Optional[BoardLock]
        self._real_boards_lock = None  # type: Optional[BoardLock]
        self._witness = None  # type: Optional[Witness]
        self._keeper = None  # type: Optional[KeeperClient]

    def hello(self, root: str, state: str) -> Message:
        """Report the board's facts and who is logged in.

        With a root or a state directory of its own, this counts as another board with its own lock.
        """
        if root:
            self._is_simulated = True
            self._system = SimulatedSystem(root)
            self._sensors = Sensors(self._system)
        user = login()
        if root or state:
            self._has_own_state = True
            self._board_name = _lock_name(root + state)
            self._state = state or root + places.STATE
        elif os.geteuid() != 0:
            self._state = os.path.join(user["home"], ".local/state/sweeper")
        going_down = is_going_down(self._system)
        if not going_down:  # Its disks may be blocked or read-only by now.
            self._scratch = tempfile.mkdtemp(prefix="sweeper-")
            os.chmod(self._scratch, 0o711)
        facts = dict(self._system.facts(), scratch=self._scratch, going_down=going_down)
        return {"facts": facts, "login": user}

    def claim(self, sweep_id: str, patience_s: float, owner: str = "") -> Message:
        """Lock the board, and end whatever a killed sweep left running on it.

        A campaign is the `owner` of the lock and the boot unit, and claims again for each sweep.
        """
        self._sweep_id, self._owner = sweep_id, owner or sweep_id
        survivors = processes.Survivors([], [])
        if self._witness:  # The campaign's last sweep has dealt with its own processes.
            self._witness.stand_down()
            self._witness.close()
        else:
            self._lock = BoardLock(self._board_name)
            if not self._lock.take(self._owner, 2 * patience_s + 10):
                return {"stuck": ["the last agent"], "refused": [], "outlived": 0}
            survivors = processes.end(processes.marked(self._board_name), 0, patience_s)
            self._remove_stale_scratch()
        self._witness = Witness(self._system, self._state, sweep_id)
        return dict(survivors._asdict(), outlived=self._witness.outlived_attempt())

    def run(self, attempt: int, order: Message) -> Message:
        """Run an order. Attempt 0 stands for any other command, such as a catalog query."""
        folder = os.path.join(self._scratch, str(attempt))
        supervisor = Supervisor(
            order,
            folder,
            self._system,
            self._clock,
            self._host,
            self._send_file,
            functools.partial(spare_memory_bytes, System()),  # A simulated board has real RAM.
            free_disk_bytes,
        )
        witness = self._witness if attempt else None
        if self._keeper and attempt:
            self._keeper.follow(self._sweep_id, attempt)

        def on_start(pid: int) -> None:
            if witness:
                witness.follow(attempt, pid)

        processes.adopt_orphans(not order["leaves_daemons"])
        try:
            ended = supervisor.run(self._board_name, on_start, self.check_keeper)
        finally:
            processes.adopt_orphans(True)
            stuck = supervisor.survivors.stuck
            if witness and stuck:
                witness.forget()  # The reset that follows is this attempt's doing.
            elif witness:
                witness.follow(attempt)
            if stuck and self._keeper:
                reason = "SIGKILL could not end " + ", ".join(stuck)
                self._keeper.tell("reset", reason=reason, after_s=_TIME_TO_JOURNAL_S)
        if ended["status"] and (self._host.told_to_end or is_going_down(self._system)):
            raise Closed  # The shutdown ended it, which says nothing about its metrics.
        return ended

    def cancel(self) -> None:
        """Do nothing: the arrival of any request ends the command that is running."""

    def conditions(self) -> Message:
        return self._sensors.conditions()

    def forbids_sensors(self) -> bool:
        """Whether the board has power files that this agent may not read."""
        return bool(sampler.forbidden_files(self._system))

    def unit(self, name: str, properties: List[str]) -> Message:
        state = self._system.ask("systemctl", "is-system-running")
        return dict(self._system.unit(name, *properties), SystemState=state)

    def is_going_down(self) -> bool:
        """Whether the board is shutting down, or logind is only delaying a shutdown."""
        manager = ("org.freedesktop.login1", "/org/freedesktop/login1")
        asked = ("get-property", *manager, manager[0] + ".Manager", "PreparingForShutdown")
        if self._system.has_systemd() and self._system.ask("busctl", *asked) == "b true":
            return True
        return is_going_down(self._system)

    def pstore(self) -> Message:
        return evidence.pstore(self._system)

    def last_reset(self, boot_id: str) -> Message:
        note = {}  # type: Message
        with contextlib.suppress(ValueError):
            note = json.loads(self._system.read(places.RESET_NOTE))
        is_ours = note.get("boot_id") == boot_id
        return dict(evidence.of_last_reset(self._system, boot_id), keeper=note if is_ours else {})

    def programs(self, patterns: List[str], cwd: str, search_path: str) -> List[str]:
        return files.programs(patterns, cwd, search_path)

    def fingerprints(self, paths: List[str]) -> Message:
        return files.fingerprints(paths)

    def is_directory(self, path: str) -> bool:
        return os.path.isdir(path)

    def exists(self, path: str) -> bool:
        return os.path.exists(path)

    def put(self, path: str, mode: int, append: bool, ids: Message, payload: bytes = b"") -> None:
        """Write a piece of a file. What it makes belongs to the user with these ids."""
        made = [path]
        while not os.path.exists(os.path.dirname(made[-1])):
            made.append(os.path.dirname(made[-1]))
        files.write(path, payload, mode, append)
        if os.geteuid() == 0:
            for each in made:
                os.chown(each, ids["uid"], ids["gid"], follow_symlinks=False)

    def inspect_watchdog(self) -> Message:
        return watchdog.inspect(self._system)

    def guard(self, timeout_s: int, directories: List[str]) -> Message:
        """Have the keeper feed the watchdog, and watch the disks of these directories."""
        self._lock_the_real_board("arm a watchdog")
        probed = [places.STATE, *directories]
        self._keeper = KeeperClient(self._system, self._clock, self._sources, timeout_s, probed)
        return self._keeper.protection

    def reset(self, reason: str) -> None:
        assert self._keeper
        self._keeper.tell("reset", reason=reason, after_s=0)

    def boot_units(self) -> List[Message]:
        return units.installed(self._system)

    def install_boot_unit(self, job: Message) -> str:
        self._lock_the_real_board("install a boot unit")
        units.install(self._system, self._sources, job)
        return units.name_of(job["sweep_id"])

    def remove_boot_unit(self, sweep_id: str) -> None:
        """Remove a unit whose sweep is not running. It may still be waiting for its directory."""
        self._lock_the_real_board("remove a boot unit")
        self._system.ask("systemctl", "stop", "--no-block", units.name_of(sweep_id))
        units.remove(self._system, sweep_id)

    def leave(self, is_journaled: bool, has_boot_unit: bool) -> None:
        """Undo the sweep's protection, except in a shutdown, after which the sweep goes on."""
        if is_going_down(self._system):
            return
        if self._witness and is_journaled:
            self._witness.stand_down()
        if has_boot_unit:
            self._require_the_real_board("remove a boot unit")
            units.remove(self._system, self._owner)
        if self._keeper:
            self._keeper.release()
            self._keeper = None

    def check_keeper(self) -> None:
        """Tell the host at once if the keeper has begun a reset, which may outrun the attempt."""
        reason = self._keeper.poll() if self._keeper else ""
        if reason:
            self._host.reply({"resetting": reason})

    def close(self) -> None:
        if self._witness:
            self._witness.close()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _send_file(self, name: str, offset: int, data: bytes) -> None:
        self._host.reply({"file": name, "offset": offset}, data)

    def _require_the_real_board(self, action: str) -> None:
        if self._is_simulated or self._system.is_container():
            raise Refusal("sweeper will not {} from inside a container.".format(action), "")

    def _lock_the_real_board(self, action: str) -> None:
        """Take the whole machine's lock too, if this agent has a state directory of its own.

        A board has one keeper and one next boot, however many state directories it has.
        """
        self._require_the_real_board(action)
        if self._has_own_state and not self._real_boards_lock:
            lock = BoardLock(_lock_name(self._system.root))
            lock.take(self._owner, 1)  # `claim` has waited for this sweep's last agent.
            self._real_boards_lock = lock

    def _remove_stale_scratch(self) -> None:
        """Remove the scratch directories of this board's dead agents, and tag ours."""
        pattern = os.path.join(glob.escape(tempfile.gettempdir()), "sweeper-*", self._board_name)
        for tag in glob.glob(pattern):
            shutil.rmtree(os.path.dirname(tag), ignore_errors=True)
        os.mkdir(os.path.join(self._scratch, self._board_name))


def main(sources: Dict[str, str]) -> None:
    os.chdir("/")
    host = HostConnection()
    agent = Agent(System(), Clock(), host, sources)
    processes.adopt_orphans(True)
    try:
        host.greet()
        while True:
            _serve_one(agent, host)
    except Closed:
        pass
    except Exception as error:  # Between requests, where going on would only repeat it.
        with contextlib.suppress(Closed):
            host.reply(_failure(error))
    finally:
        agent.close()


def _lock_name(place: str) -> str:
    if not place:
        return "sweeper-board"
    return "sweeper-board-" + hashlib.sha256(os.fsencode(place)).hexdigest()[:12]


def _serve_one(agent: Agent, host: HostConnection) -> None:
    while not host.has_request:
        agent.check_keeper()
        host.wait(0.5)
    request, payload = host.take_request()
    if payload:
        request["payload"] = payload
    try:
        host.reply({"result": getattr(agent, request.pop("op"))(**request)})
    except Closed:
        raise
    except Exception as error:  # The agent lives on, so that the host can leave in good order.
        host.reply(_failure(error))


def _failure(error: Exception) -> Message:
    """Turn an exception into a reply. One that is not expected carries its traceback."""
    if isinstance(error, Refusal):
        return {"refusal": error.args}
    if isinstance(error, OSError):
        return {"refusal": ["On the board: {}.".format(error), ""], "errno": error.errno}
    return {"fault": traceback.format_exc()}

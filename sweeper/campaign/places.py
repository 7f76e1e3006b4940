"""Hold a labgrid place. Its token is on disk for as long as there may be something to release."""

from __future__ import annotations

import re
import shlex
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Iterator

import yaml

from sweeper import durable
from sweeper.campaign.description import Place
from sweeper.campaign.directory import read_document, write_document
from sweeper.campaign.labgrid import Client, NoAnswer, Refused
from sweeper.config.options import Config
from sweeper.errors import SetupError, StoppedEarly
from sweeper.pace import Pace
from sweeper.text.words import format_duration

_REFRESH_S = 20.0  # A reservation lapses after 60 s.
_FORGOTTEN = re.compile(r"does not exist")
_NOT_OURS = re.compile(r"matches nothing|is not acquired|acquired by a different user")


@dataclass(frozen=True)
class Reservation:
    coordinator: str
    token: str


@dataclass(frozen=True)
class PinnedPlace:
    """The place that a board's results come from, whichever others fit its tags."""

    name: str


@dataclass(frozen=True)
class Access:
    """How to reach and power a place that is held."""

    place: str
    host: str
    power_command: str
    was_off: bool

    def applied_to(self, config: Config) -> Config:
        power_command = config.power_command or self.power_command
        return replace(config, host=self.host, power_command=power_command)


@contextmanager
def holding(
    place: Place, record: Path, pace: Pace, on_loss: Callable[[Exception], None]
) -> Iterator[Access]:
    """Reserve and hold a place. If its release fails, `record` stays for `release` to use."""
    client = Client(place.coordinator)
    client.places_for(place)
    pace.check()
    token = client.run("reserve", "--shell", *place.filters).strip().rpartition("=")[2]
    try:
        write_document(record, Reservation(client.coordinator, token))
        _acquire(client, place, token, pace)
        with _refreshing(client, token, on_loss):
            yield _access(client, token)
    finally:
        with suppress(Refused):
            _release(client, token, record)


def release(record: Path) -> None:
    """Give up what an earlier run may still hold."""
    if record.exists():
        reservation = read_document(record, Reservation)
        _release(Client(reservation.coordinator), reservation.token, record)


def _acquire(client: Client, place: Place, token: str, pace: Pace) -> None:
    with suppress(NoAnswer):
        client.run("wait", token, pace=pace, limit_s=place.wait_s)
    try:
        client.run(f"--place=+{token}", "acquire")
    except Refused as error:
        if not _NOT_OURS.search(error.cause):
            raise
        raise StoppedEarly(
            f"The place {place} did not become free within {format_duration(place.wait_s)}.",
            "`labgrid-client who` shows who has it. `place_wait` sets how long to wait.",
        ) from error


def _release(client: Client, token: str, record: Path) -> None:
    """Release a place by its token, so that one which someone else has taken is left alone."""
    steps = (
        ([f"--place=+{token}", "release"], _NOT_OURS),
        (["cancel-reservation", token], _FORGOTTEN),
    )
    for words, is_done_already in steps:
        try:
            client.run(*words)
        except Refused as error:
            if not is_done_already.search(error.cause):
                raise
    record.unlink(missing_ok=True)
    durable.sync_directory(record.parent)


def _access(client: Client, token: str) -> Access:
    targets = yaml.load(client.run(f"--place=+{token}", "env"), yaml.BaseLoader)["targets"]
    ((name, target),) = targets.items()
    services = [each["NetworkService"] for each in target["resources"] if "NetworkService" in each]
    if not services:
        raise SetupError(
            f"The place {name} has no NetworkService, so its address is not known.",
            "Export one, with the board's address and username, and match it to the place.",
        )
    address, user, port = (services[0].get(key) for key in ("address", "username", "port"))
    bracketed = f"[{address}]" if ":" in address else address
    host = f"{user}@{address}" if port in (None, "22") else f"ssh://{user}@{bracketed}:{port}"
    power = (f"--place={name}", "power")
    was_off = False
    try:
        was_off = client.run(*power, "get").split()[-1:] == ["off"]
    except Refused as error:  # Some switches cannot be read, and can still be switched.
        if "no compatible resource" in error.cause:
            return Access(name, host, "", was_off)
    if was_off:
        client.run(*power, "on")
    return Access(name, host, shlex.join(client.command(*power, "cycle")), was_off)


@contextmanager
def _refreshing(client: Client, token: str, on_loss: Callable[[Exception], None]) -> Iterator[None]:
    """Keep the reservation alive. An unreachable coordinator does not count as losing the place."""
    done = threading.Event()

    def is_held() -> bool:
        try:
            return "state: acquired" in client.run("wait", token)
        except Refused as error:
            return not _FORGOTTEN.search(error.cause)

    def refresh() -> None:
        while not done.wait(_REFRESH_S):
            if not is_held():
                on_loss(StoppedEarly("Its labgrid place was taken away.", "Find out by whom."))
                return

    thread = threading.Thread(target=refresh, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()

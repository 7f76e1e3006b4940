"""Labs for tests: their configs, and what they leave behind."""

import json
from collections import Counter

from sweeper.data.catalogs import shipped_catalog
from sweeper.data.hazards import hazards_among
from sweeper.journal.journal import read_history
from sweeper.model.attempt import Purpose

_NAMES = [entry.name for entry in shipped_catalog("tx2").entries if entry.kind == "metric"]
SAFE = [name for name in _NAMES if name != "ipc" and name not in hazards_among(_NAMES)]


def simulated(user, name, *faults, **scenario):
    path = user.home / f"{name}.json"
    path.write_text(json.dumps({"faults": list(faults), "serial": name, **scenario}))
    return {"name": name, "simulate": str(path)}


def unreachable(user, name):
    """ssh fails for it without opening a socket."""
    config = user.home / "unplugged"
    config.write_text("ProxyCommand false\n")
    return {"host": name, "ssh_config": str(config)}


def lab(user, *boards, **settings):
    """The words of the command that runs this lab."""
    path = user.home / "lab.yaml"
    usual = {"out": str(user.out), "trace": "off", "metrics": SAFE[:2], "workload": "true"}
    path.write_text(json.dumps({**usual, **settings, "boards": boards}))
    return ["run", "-c", path]


def folder(user, board, workload="sweep"):
    return user.out / "boards" / board / workload


def history(user, board, workload="sweep"):
    return read_history(folder(user, board, workload))


def collections(user, board):
    return [each for each in history(user, board).attempts if each.purpose is Purpose.COLLECT]


def deliveries(user, *boards):
    return Counter(m for board in boards for a in collections(user, board) for m in a.delivered)


def verdicts(user):
    """By board's name and metric. No pair may be there twice."""
    names = {row["sweep"]: row["name"] for row in user.table("sweeps.csv")}
    rows = user.table("verdicts.csv")
    found = {(names[row["sweep"]], row["metric"]): row["verdict"] for row in rows}
    assert len(found) == len(rows)
    return found


def status(user):
    return json.loads(user.types("status", user.out, "--json").stdout)


def gated(user):
    """A workload that waits for as long as the file that its GATE names exists."""
    return str(user.script("gated", 'while [ -e "$GATE" ]; do touch "$GATE.met"; sleep 0.05; done'))

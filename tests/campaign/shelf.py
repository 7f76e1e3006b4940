"""A real labgrid coordinator and exporter on loopback, with a power switch that speaks REST."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sweeper.campaign.labgrid import find_client
from sweeper.errors import SetupError
from tests.tools import missing
from tests.user import wait_until


class Switch(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(self.server.shelf.power[self._place()])

    def do_PUT(self):
        self.server.shelf.switch(self._place(), self.rfile.read(1).decode())
        self._answer("")

    def log_message(self, *_):
        pass

    def _place(self):
        return self.path.split("/")[1]

    def _answer(self, text):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(text.encode())


class Shelf:
    def __init__(self, programs, names):
        self.programs = programs
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.power = dict.fromkeys(names, "1")
        self.switched = []
        self.on_power = {}

    def switch(self, place, value):
        self.power[place] = value
        self.switched.append((place, value))
        if value == "1" and place in self.on_power:
            self.on_power[place]()

    def client(self, *words, user="sweeper-tests"):
        command = [self.programs / "labgrid-client", "-x", self.address, *words]
        environment = {**os.environ, "LG_USERNAME": user}
        return subprocess.check_output(command, env=environment, text=True, timeout=100)

    @property
    def in_use(self):
        """Whatever is acquired or reserved."""
        return self.client("places", "--acquired").split() + self.tokens

    @property
    def tokens(self):
        return re.findall(r"token: (\w+)", self.client("reservations"))

    def is_listening(self):
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", self.port)) == 0


@contextmanager
def shelf_of(directory, services):
    """A place for each name, tagged kind=tx2, with this NetworkService and a power switch."""
    try:
        shelf = Shelf(Path(find_client()).parent, services)
    except SetupError:
        if sys.version_info < (3, 10):
            pytest.skip("labgrid needs Python 3.10")
        missing("labgrid is not installed")
    with ExitStack() as stack:
        switch = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Switch))
        switch.shelf = shelf
        threading.Thread(target=switch.serve_forever).start()
        stack.callback(switch.shutdown)
        _describe(directory, services, switch.server_port)
        log = stack.enter_context((directory / "labgrid.log").open("w"))

        def serve(program, *words):
            command = [shelf.programs / program, *words]
            process = subprocess.Popen(command, cwd=directory, stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.kill)

        serve("labgrid-coordinator", "-l", shelf.address)
        wait_until(shelf.is_listening)
        serve(
            "labgrid-exporter",
            "-c",
            shelf.address,
            "--hostname",
            "127.0.0.1",
            "-n",
            "shelf",
            "exports.yaml",
        )
        wait_until(lambda: len(shelf.client("resources").split()) == 2 * len(services))
        yield shelf


def _describe(directory, services, switch_port):
    exports, places = {}, {}
    for name, service in services.items():
        url = f"http://127.0.0.1:{switch_port}/{name}/{{index}}"
        power = {"model": "rest", "host": url, "index": 1}
        exports[name] = {"NetworkService": service, "NetworkPowerPort": power}
        match = {"exporter": "shelf", "group": name, "cls": "*"}
        places[name] = {"tags": {"kind": "tx2"}, "matches": [match]}
    (directory / "exports.yaml").write_text(json.dumps(exports, indent=1))
    (directory / "places.yaml").write_text(json.dumps(places))

"""Run a command in a fork of a process that has imported sweeper and compiled its templates.

That saves half the cost of a small sweep. The command still has a process, a session, an
environment and pipes of its own, and ends as any Python program does.
"""

import atexit
import gc
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path

_UNPATCHED_ENVIRONMENT = dict(os.environ)


class Command:
    """As much of a `Popen` of `python -m sweeper` as tests use, with text in its pipes."""

    def __init__(self, arguments, cwd, environment, typed=""):
        self.args, self.returncode = list(map(str, arguments)), None
        self._news, their_news = Pipe()
        (stdin, keys), (stdout, their_stdout), (stderr, their_stderr) = (os.pipe() for _ in "012")
        with open(keys, "w") as keyboard:
            keyboard.write(typed)
        with their_news:
            send_handle(_server(), their_news.fileno(), None)
        self._news.send((self.args, cwd, dict(environment)))
        for descriptor in (stdin, their_stdout, their_stderr):
            send_handle(self._news, descriptor, None)
            os.close(descriptor)
        self.stdout, self.stderr = (open(each, encoding="utf-8") for each in (stdout, stderr))  # noqa: SIM115
        self.pid = self._news.recv()

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            if not self._news.poll(timeout):
                raise subprocess.TimeoutExpired(self.args, timeout)
            self.returncode = self._news.recv()
            self._news.close()
        return self.returncode

    def communicate(self, timeout=200):
        deadline = time.monotonic() + timeout
        printed = {self.stdout: bytearray(), self.stderr: bytearray()}
        while pipes := [pipe for pipe in printed if not pipe.closed]:
            ready = select.select(pipes, [], [], max(0, deadline - time.monotonic()))[0]
            if not ready:
                raise subprocess.TimeoutExpired(self.args, timeout)
            for pipe in ready:
                data = os.read(pipe.fileno(), 2**16)
                printed[pipe] += data
                if not data:
                    pipe.close()
        self.wait(max(0, deadline - time.monotonic()))
        return tuple(data.decode() for data in printed.values())

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def run(*arguments, cwd, typed=""):
    command = Command(arguments, cwd, os.environ, typed)
    try:
        stdout, stderr = command.communicate()
    finally:
        command.kill()
    return subprocess.CompletedProcess(command.args, command.returncode, stdout, stderr)


def heed_signals():
    """Under nohup or in the background, the tests inherit these as ignored."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


@lru_cache(maxsize=None)
def _server():
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(theirs.fileno())],
            cwd=Path(__file__).parents[1],
            env=_UNPATCHED_ENVIRONMENT,
            # Python notes at its start what kind of file each of these is.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
            preexec_fn=heed_signals,
        )
    atexit.register(process.wait)
    atexit.register(ours.close)
    try:
        ours.recv()
    except EOFError:
        raise AssertionError(process.stdout.read().decode()) from None
    return ours


def _preload():
    for module in ("run", "status", "show"):
        import_module(f"sweeper.cli.commands.{module}")
    pages = import_module("sweeper.pages.pages")._environment()
    for template in pages.list_templates(["html"]):
        pages.get_template(template)
    gc.freeze()


def _fork_for_each_command(tests):
    """Serve until the tests end. Only a fork returns, with its line to the `Command`."""
    tests.send("ready")
    while True:
        try:
            news = Connection(recv_handle(tests))
        except EOFError:
            sys.exit()
        finally:
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
        if not os.fork():
            tests.close()
            return news
        news.close()


def _fork_and_report(news):
    """Only the fork returns. Its parent tells how it ended, as a `Popen` would."""
    if pid := os.fork():
        try:
            status = os.waitpid(pid, 0)[1]
            news.send(os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status))
        finally:
            os._exit(0)


def _become_the_command(news):
    sys.argv[1:], cwd, environment = news.recv()
    for number in range(3):
        descriptor = recv_handle(news)
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    news.send(os.getpid())
    news.close()


if __name__ == "__main__":
    from sweeper.cli.main import main

    _preload()
    news = _fork_for_each_command(Connection(int(sys.argv[1])))
    _fork_and_report(news)
    _become_the_command(news)
    main()

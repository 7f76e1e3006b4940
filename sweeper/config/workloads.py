"""Refuse workloads that cannot be profiled or killed from outside."""

from __future__ import annotations

import os
import re
from typing import Sequence

from sweeper.errors import InputError

_WRAPPERS = {
    *("sudo", "doas", "sg", "env", "time", "timeout", "nohup", "setsid", "stdbuf"),
    *("nice", "ionice", "chrt", "taskset", "sh", "bash", "dash", "zsh"),
}
_CONTAINER_COMMAND = re.compile(
    r"(?:^|[\s/;&|])(docker|docker-compose|nvidia-docker|podman|nerdctl|jetson-containers)"
    r"\s(?:.*\s)?(run|exec|start|up)(?:\s|$)"
)


def refuse_escaping_workload(workload: Sequence[str]) -> None:
    match = _CONTAINER_COMMAND.search(" ".join(workload))
    if match and os.path.basename(workload[0]) in {match[1], *_WRAPPERS}:
        raise InputError(
            f"`{match[1]} {match[2]}` hands the work to a daemon, where the profiler cannot see "
            "it and sweeper cannot kill it.",
            "Run sweeper inside the container instead, with its results on a volume:\n"
            '  docker run --runtime nvidia --cap-add SYS_ADMIN -v "$PWD/logs:/logs" IMAGE \\\n'
            "    sweeper run --out /logs/NAME -- WORKLOAD\n"
            "The watchdog is never armed from a container, so a freeze needs a power cycle.",
        )

"""`sweeper doctor`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Dict, List, Optional

from sweeper.cli.arguments import AS_JSON
from sweeper.cli.flags import BOARD_KEYS, CONFIG_FILE, WORKLOAD_ARGUMENT, config_from, with_flags
from sweeper.cli.views.doctor import show_checks
from sweeper.cli.views.progress import Lines
from sweeper.cli.views.terminal import show_json
from sweeper.errors import SetupError
from sweeper.runner.doctor import Grade, check_up

_KEYS_OF_THE_CHECKS = ("probe", "cwd", "env", "stdin", "child_processes", "timeout", "watchdog")
_KEYS_OF_THE_ESTIMATE = (
    *("metrics", "exclude", "strategy", "budget"),
    *("kernels", "launch_skip", "launch_count", "replay_mode", "top", "nvtx", "duration"),
)


@with_flags([*BOARD_KEYS, *_KEYS_OF_THE_CHECKS, *_KEYS_OF_THE_ESTIMATE])
def doctor(
    flags: Dict[str, Any],
    workload: Optional[List[str]] = WORKLOAD_ARGUMENT,
    config_file: Optional[Path] = CONFIG_FILE,
    as_json: bool = AS_JSON,
) -> None:
    """Check a board without sweeping it or opening its watchdog.

    With a workload, it runs the controls and says how long a sweep would take.

    Example: `sweeper doctor --host jetson -- ./app`
    """
    checks = check_up(config_from(config_file, workload, flags), Lines())
    failed = [check.name for check in checks if check.standing is Grade.FAILED]
    if as_json:
        show_json({"ready": not failed, "checks": [check._asdict() for check in checks]})
    else:
        show_checks(checks)
    if failed:
        raise SetupError(f"The board is not ready for a sweep: see {', '.join(failed)}.")

"""Tell from a board's system files which board it is."""

from __future__ import annotations

import hashlib
import re

from sweeper.boards.logins import Login
from sweeper.data.boards import KIT_NAMES, MODELS, SOC_ALIASES, normal_l4t
from sweeper.model.facts import Facts
from sweeper.model.identity import Identity


def identify(facts: Facts, login: Login) -> Identity:
    """Interpret the system files that the board's agent read."""
    compatible = facts.compatible.lower()
    soc = _first(r"nvidia,(tegra\d+x?)(?:\0|$)", compatible)
    soc = SOC_ALIASES.get(soc, soc)
    board, module = _model(soc, f"{compatible} {facts.device_tree_source.lower()}")
    return Identity(
        board=board or facts.machine,
        l4t=_l4t(facts.tegra_release, facts.l4t_package),
        soc=soc,
        module=module,
        cuda=_first(r'(?:CUDA Version |"version"\s*:\s*"|release )(\d+\.\d+)', facts.cuda),
        kernel=facts.kernel,
        serial=hashlib.sha256(facts.serial.encode()).hexdigest()[:12],
        hostname=facts.hostname,
        user=login.user,
        home=login.home,
    )


def _model(soc: str, device_tree: str) -> tuple[str, str]:
    """Return the board's name and its module's number.

    An unknown module goes by its SoC: guessing would file its results under another board.
    """
    models = [model for model in MODELS if model.soc == soc]
    # A TX2i's device tree also mentions the TX2, so the later and rarer models come first.
    for model in reversed(models):
        for module in model.modules:
            if module in device_tree:
                return model.name, module
    kits = [name for kit, name in KIT_NAMES.items() if kit in device_tree]
    return next((model.name for model in models if model.name in kits), soc), ""


def _l4t(release_file: str, package_version: str) -> str:
    match = re.search(r"R(\d+) \(release\), REVISION: ([\d.]*\d)", release_file)
    return normal_l4t(f"{match[1]}.{match[2]}" if match else package_version.partition("-")[0])


def _first(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    return match[1] if match else ""

from pathlib import Path

import pytest

from sweeper.config.load import build_config, load_settings
from sweeper.data.catalogs import Listed, shipped_catalog
from sweeper.model.setup import Tool
from sweeper.profilers.registry import PROFILERS

CONFIGS = Path(__file__).parents[2] / "configs"
CHIPS = {
    "tx2-overnight.yaml": "tx2",
    "nano-resnet50-memory.yaml": "nano",
    "orin-over-ssh.yaml": "orin",
    "cpu-cache.yaml": None,
}
PERF_EVENTS = [Listed(name) for name in ("task-clock", "cycles", "instructions")]


@pytest.mark.parametrize(("name", "chip"), CHIPS.items())
def test_an_example_loads_and_names_what_its_board_offers(name, chip):
    config = build_config(load_settings(CONFIGS / name, {}))
    catalog = shipped_catalog(chip).entries if chip else PERF_EVENTS
    profiler = PROFILERS[config.profiler](Tool(config.profiler), catalog)
    assert config.workload and config.metrics
    assert all(each in profiler.presets() or profiler.offered_name(each) for each in config.metrics)
    if config.workload[:2] == ("python3", "-c"):
        compile(config.workload[2], name, "exec")

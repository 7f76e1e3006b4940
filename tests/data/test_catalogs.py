import pytest

from sweeper.data.catalogs import CHIPS, analysis_metrics, shipped_catalog
from sweeper.errors import InputError
from sweeper.profilers.log_files import read_log
from tests.corpus import CORPUS, needs_corpus


def names(chip):
    return {entry.name for entry in shipped_catalog(chip).entries}


@pytest.mark.parametrize(
    ("typed", "chip"),
    [
        ("TX2", "tx2"),
        ("gp10b", "tx2"),
        ("Jetson Orin Nano", "orin"),
        ("NVIDIA Jetson AGX Xavier", "xavier"),
        ("nano-2gb", "nano"),
    ],
)
def test_a_chip_is_named_by_its_module_or_gpu(typed, chip):
    assert shipped_catalog(typed).chip == chip


@pytest.mark.parametrize(("typed", "advice"), [("orn", "orin"), ("TX1", "nano")])
def test_an_unknown_chip_gets_advice(typed, advice):
    with pytest.raises(InputError) as refusal:
        shipped_catalog(typed)
    assert advice in refusal.value.fix


@pytest.mark.parametrize("chip", CHIPS)
def test_each_entry_is_listed_once_with_its_kind(chip):
    entries = shipped_catalog(chip).entries
    assert len({(entry.kind, entry.name) for entry in entries}) == len(entries)
    assert {entry.kind for entry in entries} <= {"metric", "event"}


def test_no_jetson_counts_dram_traffic():
    found = {name for chip in CHIPS for name in names(chip) if name.startswith("dram_")}
    assert found == {"dram_utilization"}


def test_the_analysis_set_has_no_repeats():
    assert len(set(analysis_metrics())) == len(analysis_metrics()) > 100


@needs_corpus
@pytest.mark.parametrize(
    ("chip", "sources"),
    [
        ("nano", "published/nvprof/nano_*_all.txt"),
        ("tx2", "published/nvprof/tx2_query_*.txt"),
        ("xavier", "captured/ncu-metrics-gv11b.csv"),
        ("orin", "captured/ncu-metrics-ga10b.csv"),
        ("thor", "captured/ncu-metrics-gb10b.csv"),
    ],
)
def test_a_catalog_agrees_with_its_source(chip, sources):
    readings = [reading for path in CORPUS.glob(sources) for reading in read_log(path)]
    listed = {entry.name for reading in readings for entry in reading.catalog}
    measured = {value.metric for reading in readings for value in reading.values}
    assert names(chip) == listed | measured

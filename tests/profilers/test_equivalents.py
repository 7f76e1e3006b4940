import csv
import re

import pytest

from sweeper.profilers.formula import Formula
from sweeper.profilers.ncu.equivalents import equivalent
from tests.corpus import CORPUS, needs_corpus

MENDED = {
    "sysmem_read_bytes",
    "sysmem_write_bytes",
    "shared_atom_cas",
    "inst_executed_surface_loads",
    "warp_nonpred_execution_efficiency",
}


@pytest.mark.parametrize(
    ("name", "operand", "expected", "unit"),
    [
        ("achieved_occupancy", 50, 0.5, ""),
        ("warp_execution_efficiency", 16, 50, "%"),
        ("flop_count_sp", 10, 40, ""),
    ],
)
def test_results_are_on_the_scale_of_nvprof(name, operand, expected, unit):
    formula = equivalent(name)
    result = formula.evaluate(dict.fromkeys(formula.operands, operand))
    assert (result, formula.unit) == (expected, unit)


def test_arithmetic_is_exact():
    formula = Formula("a__b.sum + c__d.sum", "")
    assert formula.evaluate({"a__b.sum": 0.1, "c__d.sum": 0.2}) == 0.3
    assert formula.evaluate({"a__b.sum": 2**60, "c__d.sum": 1}) == 2**60 + 1


@pytest.mark.parametrize("divisor", [{}, {"c__d.sum": 0}, {"c__d.sum": float("nan")}])
def test_a_missing_or_useless_operand_gives_no_value(divisor):
    assert Formula("a__b.sum / c__d.sum", "").evaluate({"a__b.sum": 1, **divisor}) is None


def test_an_ncu_name_needs_no_translation():
    assert equivalent("sm__inst_executed.sum") is None


def test_a_result_of_another_kind_has_a_caveat():
    assert "level" in equivalent("dram_utilization").caveat
    assert equivalent("ipc").caveat == ""


@needs_corpus
def test_every_formula_of_the_manual_is_there_with_its_operands():
    manual = {}
    for table in ("events", "metrics"):
        text = (CORPUS / "captured" / f"nvprof-to-ncu-{table}.csv").read_text()
        for name, expression, *_ in csv.reader(text.splitlines()):
            if operands := re.findall(r"\w+__[\w.]+", expression):
                manual[name] = set(operands)
    assert len(manual) > 150
    ours = {name: equivalent(name) for name in manual}
    differing = {name for name, it in ours.items() if not it or set(it.operands) != manual[name]}
    assert differing == MENDED
    assert all(it.evaluate(dict.fromkeys(it.operands, 3)) for it in ours.values())

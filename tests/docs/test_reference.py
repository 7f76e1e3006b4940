"""The reference names everything that a user's script may meet."""

from dataclasses import fields

import pytest

from sweeper.boards.simulated.scenario import EFFECTS
from sweeper.journal.records import KINDS
from sweeper.model.verdict import Verdict
from sweeper.results import flags
from sweeper.results.dataset import AttemptRow, Row, ShapeRow, VerdictRow
from sweeper.results.status import Status
from tests.docs.pages import REPOSITORY

ROWS = (Row, ShapeRow, VerdictRow, AttemptRow)
NAMES = {
    "columns": ("formats", [name for row in ROWS for name in row._fields]),
    "flags": ("formats", flags.MEANINGS),
    "records": ("formats", KINDS),
    "status": ("commands", [field.name for field in fields(Status)]),
    "verdicts": ("sweeps", [verdict.value for verdict in Verdict]),
    "effects": ("simulation", EFFECTS),
}


@pytest.mark.parametrize(("page", "names"), NAMES.values(), ids=NAMES)
def test_no_name_is_left_out(page, names):
    text = (REPOSITORY / f"docs/reference/{page}.md").read_text(encoding="utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []

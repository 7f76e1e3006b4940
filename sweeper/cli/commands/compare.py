"""`sweeper compare`."""

from __future__ import annotations

import json
import sys
from enum import Enum
from pathlib import Path
from typing import List, Optional

import typer
from rich.text import Text

from sweeper.analysis.comparison.compare import Comparison, compare_sides
from sweeper.analysis.comparison.rules import Check, Rule, check, require_values
from sweeper.analysis.comparison.samples import Samples, read_samples
from sweeper.campaign.remainder import not_begun, remainder_warnings
from sweeper.cli.arguments import kernel_pattern
from sweeper.cli.output import OUTPUT_FILE, deliver, format_of
from sweeper.cli.views.comparison.document import document
from sweeper.cli.views.comparison.forms import as_html, as_lines, as_markdown
from sweeper.cli.views.comparison.outline import BRIEF, EVERYTHING, PAGE, outline, side_in_words
from sweeper.cli.views.terminal import stdout, tell, tolerate_lost_output, warn
from sweeper.errors import InputError
from sweeper.journal.directory import SweepDirectory
from sweeper.results.dataset import warnings_about
from sweeper.results.destination import is_part_of_results
from sweeper.results.discovery import open_sweeps, unfinished_warnings

_SIDE_HELP = "A sweep, a campaign, an import, a merged directory, or a folder of them."


class CompareFormat(str, Enum):
    TABLE = "table"
    MD = "md"
    JSON = "json"
    HTML = "html"


def compare(
    old: Path = typer.Argument(..., metavar="OLD", help=_SIDE_HELP),
    new: Path = typer.Argument(..., metavar="NEW", help=_SIDE_HELP),
    fail_if: Optional[List[str]] = typer.Option(
        None,
        metavar="RULE",
        help="Exit 1 on such a change, as in `'time > +5%'` or `'qps < -5%'`. Can be given again.",
    ),
    pair: Optional[List[str]] = typer.Option(
        None, metavar="OLD=NEW", help="Compare two kernels whose names differ. Can be given again."
    ),
    kernel: Optional[str] = typer.Option(
        None, metavar="REGEX", help="Only kernels whose names match, also for --fail-if."
    ),
    everything: bool = typer.Option(False, "--all", help="Show every value, changed or not."),
    form: Optional[CompareFormat] = typer.Option(
        None,
        "--format",
        "-f",
        metavar="FORMAT",
        case_sensitive=False,
        help="table, md, json or html. Default: by the suffix of -o, or table.",
    ),
    output: Optional[Path] = OUTPUT_FILE,
) -> None:
    """Show how values changed, by kernel and shape, and whether that exceeds the noise.

    Kernels are paired by name. Two also pair if each is the only instance of a function, or its
    side's only kernel, or for a plain rename such as gemm to gemm_tiled. Shapes that only one side
    has are compared as one mean. A change is relative to OLD, also for a metric in percent.

    Example: `sweeper compare logs/before logs/after --fail-if 'time > +5%'`
    """
    rules = [Rule.parse(text) for text in fail_if or ()]
    wanted = kernel_pattern(kernel)
    sides = _read("OLD", old, output), _read("NEW", new, output)
    found = compare_sides(*sides, pair or (), wanted)
    _require_partners(found, kernel)
    checks = [check(rule, found) for rule in rules]
    if not output and not sys.stdout.seekable():
        tolerate_lost_output()  # A closed pipe would end in exit 1, which is for a rule that holds.
    form = form or format_of(output, CompareFormat.TABLE)
    _show(found, checks, form, output, everything, f"{old} against {new}")
    require_values(checks, found)
    if not any(found.changes()):
        raise InputError("OLD and NEW have no value in common.", "Measure the same metrics.")
    if failed := [each.rule.text for each in checks if each.failures]:
        if output or form is not CompareFormat.TABLE:
            tell(f"FAILED: {'; '.join(failed)}", "bold red")
        raise typer.Exit(1)


def _read(side: str, path: Path, output: Optional[Path]) -> list[Samples]:
    sweeps = open_sweeps([path])
    directories = [SweepDirectory(path), *(sweep.directory for sweep in sweeps)]
    if output and is_part_of_results(output, directories):
        raise InputError(f"{output} is one of a sweep's own files.", "Give -o another name.")
    samples = read_samples(sweeps)
    if not any(each.kernels for each in samples):
        raise InputError(f"{path} holds no values.", f"`sweeper status {path}` says why.")
    remainder = remainder_warnings(not_begun([path], sweeps))
    for warning in unfinished_warnings(sweeps) + remainder + warnings_about(sweeps):
        warn(f"{side}: {warning}")
    return samples


def _require_partners(found: Comparison, kernel: Optional[str]) -> None:
    if not found.experiments:
        old, new = (side_in_words(side[0]) for side in (found.only_old, found.only_new))
        raise InputError(
            f"Nothing in OLD, such as '{old}', has a plain partner in NEW, such as '{new}'.",
            "Name one sweep or one workload's folder on each side, and they are compared.",
        )
    if kernel and not any(it.kernels or it.only_old or it.only_new for it in found.experiments):
        raise InputError(f"No kernel matches '{kernel}'.", "Without --kernel, --all lists them.")


def _show(
    found: Comparison,
    checks: list[Check],
    form: CompareFormat,
    output: Optional[Path],
    everything: bool,
    title: str,
) -> None:
    if form is CompareFormat.JSON:
        deliver(json.dumps(document(found, checks), indent=2) + "\n", output)
        return
    detail = PAGE if form is CompareFormat.HTML else BRIEF
    shown = outline(found, checks, EVERYTHING if everything else detail)
    if form is CompareFormat.HTML:
        deliver(as_html(shown, title), output)
    elif form is CompareFormat.MD:
        deliver(as_markdown(shown), output)
    elif sys.stdout.isatty() and not output:
        stdout().print(Text("\n").join(as_lines(shown)), soft_wrap=True)
    else:
        deliver("".join(line.plain + "\n" for line in as_lines(shown)), output)

"""Verdicts as JUnit XML: a suite for each sweep, and a test for each metric."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from sweeper import durable
from sweeper.model.setup import Tool
from sweeper.model.verdict import Verdict
from sweeper.results.experiments import in_words
from sweeper.results.sweep import Sweep

_NOT_RUN = (Verdict.UNAVAILABLE, Verdict.SKIPPED, Verdict.PENDING)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_junit(sweeps: Sequence[Sweep], path: Path) -> None:
    root = Element("testsuites", name="sweeper")
    root.extend([_suite(part) for sweep in sweeps for part in sweep.by_profiler()])
    _count(root)
    text = _NOT_IN_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    durable.write(path, f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n')


def _suite(sweep: Sweep) -> Element:
    origin, attempts = sweep.origin(), sweep.history.by_number
    name = f"{sweep.setup.identity}, {Tool(origin.profiler)}: {origin.workload}"
    if sweep.repeat:
        name += f" ({in_words([*sweep.setting.items(), ('repeat', str(sweep.repeat))])})"
    suite = Element("testsuite", name=name)
    properties = SubElement(suite, "properties")
    for key, value in {**origin._asdict(), "sweep": sweep.history.sweep_id}.items():
        SubElement(properties, "property", name=key, value=value)
    group = f"{origin.board}.{origin.profiler}"
    for finding in sweep.findings.values():
        tries = [attempts[number] for number in finding.attempts]
        time_s = sum(each.duration_s / max(len(each.metrics), 1) for each in tries)
        case = SubElement(
            suite, "testcase", classname=group, name=finding.metric, time=f"{time_s:.3f}"
        )
        message = f"{finding.verdict.value}: {finding.reason}"
        if finding.verdict in _NOT_RUN:
            SubElement(case, "skipped", message=message)
        elif finding.verdict is not Verdict.OK:
            SubElement(case, "failure", type=finding.verdict.value, message=message).text = message
    # A failed set-up blames no metric, so without a test of its own it would look like a pass.
    if reason := sweep.setup_failure:
        case = SubElement(suite, "testcase", classname=group, name="set-up", time="0")
        SubElement(case, "error", message=reason).text = reason
    _count(suite)
    return suite


def _count(parent: Element) -> None:
    tags = Counter(element.tag for element in parent.iter())
    totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in totals.items():
        parent.set(attribute, str(tags[tag]))
    time_s = sum(float(case.attrib["time"]) for case in parent.iter("testcase"))
    parent.set("time", f"{time_s:.3f}")

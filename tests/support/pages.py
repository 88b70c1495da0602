"""Pages for the HTML report, and what a written one says."""

import html
import random
import re

from aicr.app.report.page import Column, Grid, Page, Step
from aicr.core.findings import Finding


def words(file):
    body = file.read_text("utf-8").partition("<body>")[2].partition("<script>")[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def tangle(count, seed=0):
    """Steps that start when their needs have ended."""
    chance, steps = random.Random(seed), []
    for number in range(count):
        needs = chance.sample(steps[-25:], min(len(steps), chance.choice((0, 1, 1, 2, 3))))
        start = max((each.end for each in needs), default=0)
        state = chance.choice(("passed",) * 7 + ("warning", "failed", "skipped"))
        names, end = [each.name for each in needs], start + chance.uniform(1, 40)
        steps.append(Step(f"release-{number}", state, state, names, start, end, "1 pod"))
    return steps


def fleet_page(releases=20):
    """1,000 nodes and 30 DaemonSets. gpu-0777 is missed by one, and gpu-0500 has an unready pod."""
    gpus, others = [f"gpu-{n:04}" for n in range(900)], [f"system-{n:03}" for n in range(100)]
    columns = [
        Column(f"daemon-set-{n}", dict.fromkeys(gpus + (others if n % 3 else []), "runs"))
        for n in range(30)
    ]
    columns[3].cells["gpu-0500"] = "not-ready"
    columns[5].cells.update(dict.fromkeys(gpus, "predicted"))
    columns[27].cells["gpu-0777"] = "missed"
    columns[27] = columns[27]._replace(reasons={"gpu-0777": "lacks the label dra=true"})
    findings = [
        Finding("unknown-value", "info", "release-1", "", "not read", "drop it", waived="ours"),
        Finding("deadline", "warning", "release-2", "Job/a/b", "it may outlast Helm", "wait"),
        Finding("coverage", "error", "release-3", "DaemonSet/a/c", "it misses a node", "label it"),
    ]
    return Page(
        "Rehearsal of fleet",
        False,
        "errors: 1, warnings: 1, waived: 1",
        {"Deployer": "helm", "Nodes": "1,000"},
        tangle(releases),
        Grid(gpus, others, columns),
        findings,
        {"Proved": ["Helm installed it"], "Simulated": ["The kubelets"], "Empty": []},
    )

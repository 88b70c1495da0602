"""What `validate` puts in the HTML report."""

from collections.abc import Collection, Iterator, Mapping

from aicr.app.report.page import Page, State, Step
from aicr.cluster.validate.model import PHASES, Result, Status, ValidationTarget
from aicr.cluster.validate.report import Run, summary
from aicr.core.findings import Finding

_MOST_EVIDENCE = 10
_OUTCOMES: dict[Status, tuple[State, str]] = {
    "passed": ("passed", "passed"),
    "failed": ("failed", "failed"),
    "other": ("failed", "could not tell"),
    "skipped": ("skipped", "skipped"),
}


def validation_page(run: Run, facts: Mapping[str, str], one_by_one: Collection[str]) -> Page:
    """`one_by_one` names the checks that wait for each other within a phase."""
    failures = [each for each in run.results if each.is_failure]
    has_passes = any(each.status == "passed" for each in run.results)
    return Page(
        title="Validation",
        passed=not failures,
        summary=summary(run),
        facts={name: value for name, value in facts.items() if value} | {"Ended": run.timestamp},
        steps=list(_steps(run, one_by_one)),
        findings=list(map(_finding, failures)),
        inconclusive="" if has_passes else "No check judged the cluster",
        shows_graph=False,
    )


def facts_of(target: ValidationTarget, cluster: str) -> dict[str, str]:
    return {
        "Cluster": cluster,
        "Recipe": ", ".join(map("=".join, target.recipe.criteria.stated().items())),
        "Kubernetes": target.snapshot.text("K8s", "server", "version") or "",
    }


def _name(result: Result) -> str:
    return f"{result.phase}/{result.name}"


def _steps(run: Run, one_by_one: Collection[str]) -> Iterator[Step]:
    last_phase: list[str] = []
    for phase in PHASES:
        ran: list[Step] = []
        last_single: list[str] = []
        for result in (each for each in run.results if each.phase == phase):
            detail = "\n".join((result.message, *result.evidence))
            step = Step(_name(result), *_OUTCOMES[result.status], detail=detail)
            if result.start is not None:
                start, is_single = result.start, result.name in one_by_one
                needs = last_single if is_single and last_single else last_phase
                step = step._replace(needs=needs, start=start, end=start + result.seconds)
                last_single = [step.name] if is_single else last_single
                ran.append(step)
            yield step
        if ran:
            last_phase = [max(ran, key=lambda step: step.end or 0).name]


def _finding(result: Result) -> Finding:
    message = "\n".join((result.message, *result.evidence[-_MOST_EVIDENCE:]))
    if len(result.evidence) > _MOST_EVIDENCE:
        message += f"\n(the last {_MOST_EVIDENCE} of {len(result.evidence)} lines of evidence)"
    return Finding(_OUTCOMES[result.status][1], "error", _name(result), "", message, "")

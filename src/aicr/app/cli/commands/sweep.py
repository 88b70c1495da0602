import re
from collections.abc import Mapping
from typing import Annotated

from aicr.app.cli import console
from aicr.app.cli.parser import EXIT_UNKNOWN_FLAG
from aicr.app.cli.results import TableResult
from aicr.clients.kube.connection import Connection
from aicr.cluster.sweep import Leftover, Sweep, SweepPlan, plan_sweep
from aicr.core.documents.tree import Tree
from aicr.core.errors import InvalidInputError, Location, Problem, combined
from aicr.core.kube.names import dns_label
from aicr.core.kube.quantities import parse_duration
from aicr.core.request import Option, Request
from aicr.core.text import table

EXAMPLES = """\
  aicr sweep --dry-run
  aicr sweep --context staging --older-than 30m --yes
"""

Outcomes = Mapping[Leftover, tuple[str, str]]

_COLUMNS = ("state", "resource", "namespace", "name", "created", "reason")
_MOST_FAILURES_SHOWN = 5


class SweepRequest(Request, frozen=True):
    namespace: Annotated[
        str,
        Option(
            "where upstream's validator ran; default: aicr-validation",
            "NAME",
            dns_label,
            aliases=("-n",),
            variable="AICR_NAMESPACE",
        ),
    ] = "aicr-validation"
    older_than: Annotated[str, Option("spare newer runs; default: 2h", "DURATION")] = "2h"
    timeout: Annotated[str, Option("for objects to go; default: 5m", "DURATION")] = "5m"
    dry_run: Annotated[bool, Option("show the plan, and delete nothing")] = False
    yes: Annotated[bool, Option("delete without asking")] = False
    result: TableResult = TableResult()
    connection: Connection = Connection()


def run(request: SweepRequest) -> int:
    seconds = {}
    for flag, text in (("--older-than", request.older_than), ("--timeout", request.timeout)):
        try:
            seconds[flag] = parse_duration(text, Location(flag))
        except InvalidInputError as error:
            console.fail(error)
            # As upstream does, which tells a malformed duration from one that is out of range.
            is_duration = re.fullmatch(r"0|-?([0-9.]+(ms|h|m|s))+", text)
            return error.exit_code if is_duration else EXIT_UNKNOWN_FLAG
    request.result.check()

    cluster = request.connection.open()
    console.info(f"Looking for leftovers in {cluster}")
    plan = plan_sweep(cluster, request.namespace, seconds["--older-than"])
    sweep = Sweep(cluster, plan.targets)
    is_deleting = plan.targets and not request.dry_run
    if is_deleting:
        console.info(sweep_table(sweep_document(plan, sweep.outcomes)).rstrip())
        question = f"Delete the {len(plan.targets)} planned, with all that they hold?"
        console.confirm(question, assumed=request.yes)
    try:
        if is_deleting:
            sweep.run(seconds["--timeout"])
    finally:
        document = sweep_document(plan, sweep.outcomes) | {"context": cluster.credentials.context}
        request.result.write(sweep_table(document), document, request.connection, component="sweep")
    if failures := sorted(plan.blind_spots, key=lambda error: (error.exit_code, str(error))):
        failure = combined(failures[:_MOST_FAILURES_SHOWN])
        last = Problem("there may be more leftovers", hint="--format yaml lists each failure")
        failure.problems += (last,)
        raise failure
    return 0


def sweep_document(plan: SweepPlan, outcomes: Outcomes) -> Tree:
    entries = []
    for each in plan.leftovers:
        state, reason = outcomes.get(each, ("spared", each.spared))
        entry = {
            "state": state,
            "resource": each.resource,
            "namespace": each.namespace,
            "name": each.name,
            "runId": each.run_id,
            "created": f"{each.created:%Y-%m-%dT%H:%M:%SZ}",
            "reason": reason,
        }
        entries.append({key: value for key, value in entry.items() if value})
    return {"objects": entries, "notSearched": sorted(map(str, plan.blind_spots))}


def sweep_table(document: Tree) -> str:
    rows = [[entry.get(column, "-") for column in _COLUMNS] for entry in document["objects"]]
    text = table([[column.upper() for column in _COLUMNS], *rows]) if rows else ""
    if document["notSearched"]:
        return f"{text}The search is incomplete; failed requests: {len(document['notSearched'])}\n"
    return text or "No leftovers.\n"

"""Checking the files of evidence against its manifest, and both against its statement."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from aicr.clients.oci import artifacts
from aicr.clients.signing.envelope import STATEMENT_TYPE
from aicr.cluster.evidence import model
from aicr.cluster.evidence.model import Files, Predicate, Record, failure_class
from aicr.cluster.validate.model import PHASES
from aicr.core.documents import reader
from aicr.core.documents.tree import Tree, lookup
from aicr.core.errors import InvalidInputError, Location, Problem

_UNLISTED = (model.MANIFEST, model.STATEMENT, model.SIGNATURE)
_MISSING = ("is missing", "file-missing")
# The path of a file, what is wrong with it, and the code of that.
_Fault = tuple[str, str, str]


class Test(Record, frozen=True):
    name: str
    status: str
    extra: Tree = {}

    @property
    def is_failure(self) -> bool:
        return self.status not in ("passed", "skipped")


class _Results(Record, frozen=True):
    tests: tuple[Test, ...] | None = None


class _Report(Record, frozen=True):
    results: _Results


class Contents(NamedTuple):
    """Of evidence whose files agree with each other."""

    files: Files
    statement: model.Statement
    # By phase.
    tests: dict[str, tuple[Test, ...]]
    bom: model.BomContents
    # Phases for which the recipe names checks, and the evidence has no results.
    phases_not_run: list[str]
    # NAME=VALUE, if the recipe has one.
    profile: str

    @property
    def predicate(self) -> Predicate:
        return self.statement.predicate

    def as_artifact(self) -> artifacts.Artifact:
        files = {path: data for path, data in self.files.items() if path != model.SIGNATURE}
        return artifacts.of_files(files, model.ARTIFACT_TYPE)


def examine(files: Files, root: str) -> Contents:
    """`root` is how messages name the place of the files."""

    def refuse(faults: Iterator[_Fault]) -> None:
        with failure_class("integrity"):
            InvalidInputError.raise_any(
                Problem(m, Location(f"{root}/{p}"), None, c) for p, m, c in faults
            )

    refuse((p, *_MISSING) for p in (model.MANIFEST, model.STATEMENT) if p not in files)
    with failure_class("schema"):
        statement = _statement(files[model.STATEMENT], f"{root}/{model.STATEMENT}")
        manifest = model.parse(files[model.MANIFEST], model.Manifest, f"{root}/{model.MANIFEST}")
    refuse(_against_manifest(files, manifest))
    refuse(_against_statement(files, manifest, statement))
    with failure_class("schema"):
        tests, phases = {}, statement.predicate.phases
        for phase in dict.fromkeys((*(each for each in PHASES if each in phases), *phases)):
            path = model.report_path(phase)
            tests[phase] = model.parse(files[path], _Report, f"{root}/{path}").results.tests or ()
        listed = model.read_bom(files[model.BOM], f"{root}/{model.BOM}")
        recipe = reader.read(files[model.RECIPE], f"{root}/{model.RECIPE}").value
    refuse(_against_results(statement.predicate, tests))
    declared = [phase for phase in PHASES if lookup(recipe, ("validation", phase, "checks"))]
    not_run = [phase for phase in declared if not tests.get(phase)]
    name, value = (lookup(recipe, ("metadata", "selectedProfile", k)) for k in ("name", "value"))
    return Contents(files, statement, tests, listed, not_run, f"{name}={value}" if name else "")


def _statement(data: bytes, source: str) -> model.Statement:
    statement = model.parse(data, model.Statement, source)
    if statement.type != STATEMENT_TYPE:
        raise InvalidInputError("is not an in-toto v1 statement", at=Location(source))
    if statement.predicate_type not in model.PREDICATE_TYPES:
        message = f"has the unknown predicate type {statement.predicate_type}"
        hint = f"expected {model.PREDICATE_TYPE}, or an earlier version"
        raise InvalidInputError(message, at=Location(source), hint=hint, code="wrong-kind")
    return statement


def _against_manifest(files: Files, manifest: model.Manifest) -> Iterator[_Fault]:
    for entry in manifest.files:
        if (data := files.get(entry.path)) is None:
            yield entry.path, *_MISSING
        elif (len(data), model.sha256(data)) != (entry.size, entry.sha256.removeprefix("sha256:")):
            yield entry.path, f"differs from its entry in {model.MANIFEST}", "file-changed"
    for path in sorted(files.keys() - {entry.path for entry in manifest.files} - set(_UNLISTED)):
        yield path, f"is not listed in {model.MANIFEST}", "file-unlisted"


def _against_statement(
    files: Files, manifest: model.Manifest, statement: model.Statement
) -> Iterator[_Fault]:
    predicate, own = statement.predicate, files[model.STATEMENT]
    named = {
        model.MANIFEST: predicate.manifest.digest,
        model.BOM: predicate.bom.digest,
        **{model.report_path(name): each.ctrf_digest for name, each in predicate.phases.items()},
    }
    for path in (*named, model.RECIPE, model.SNAPSHOT):
        if path not in files:
            yield path, *_MISSING
        elif path in named and model.digest(files[path]) != named[path]:
            yield path, f"differs from its digest in {model.STATEMENT}", "file-changed"
    for path in sorted(files.keys() - named.keys()):
        if path.startswith("ctrf/"):
            yield path, f"is not listed in {model.STATEMENT}", "file-unlisted"
    if predicate.manifest.file_count != len(manifest.files):
        yield model.STATEMENT, f"its file count differs from {model.MANIFEST}", "wrong-count"
    if predicate.checksum and model.with_checksum(model.parse_tree(own, model.STATEMENT)) != own:
        yield model.STATEMENT, "has changed since it was written", "file-changed"


def _against_results(predicate: Predicate, tests: dict[str, tuple[Test, ...]]) -> Iterator[_Fault]:
    for phase, stated in predicate.phases.items():
        counts = Counter(test.status for test in tests[phase])
        # Upstream's count may leave out the checks that could not tell.
        failed = (counts["failed"], counts["failed"] + counts["other"])
        agrees = (stated.passed, stated.skipped) == (counts["passed"], counts["skipped"])
        if not agrees or stated.failed not in failed:
            yield model.STATEMENT, f"its {phase} counts differ from the results", "wrong-count"

"""Running the command line in this process, and small catalogs to run it on."""

import contextlib
import io
import json
import re
import signal
import textwrap
from collections import namedtuple
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from aicr.app.cli import console
from aicr.app.cli.main import main
from aicr.core.documents import reader

UPSTREAM = Path(__file__).parents[3] / "shared" / "upstream"
needs_upstream = pytest.mark.skipif(
    not UPSTREAM.is_dir(), reason="upstream's data files are not at ../shared/upstream"
)


class Result(namedtuple("Result", "code out err")):
    # The problems behind the errors and warnings in `err`. They do not count in a comparison.
    errors = warnings = ()

    def data(self):
        assert self.code == 0, self.err
        return reader.read(self.out, "output").value

    def refused(self, *phrases, code=2):
        assert (self.code, self.out) == (code, ""), self.err
        for phrase in phrases:
            assert phrase in self.err

    def fails_with(self, code, *, at=None, naming=(), exit_code=2):
        assert (self.code, self.out) == (exit_code, ""), self.err
        return problem_among(self.errors, code, at=at, naming=naming)

    def warns_of(self, code, *, at=None, naming=()):
        return problem_among(self.warnings, code, at=at, naming=naming)


def problem_among(problems, code, *, at=None, naming=()):
    """`at` is the end of its place. `naming` is for names, values and flags, and not for prose."""
    names = [naming] if isinstance(naming, str) else naming
    for each in problems:
        is_there = at is None or str(each.at).endswith(str(at))
        if each.code == code and is_there and all(str(name) in str(each) for name in names):
            return each
    found = "".join(f"\n[{each.code}] {each}" for each in problems)
    raise AssertionError(f"no {code} at {at} that names {names}, among:{found}")


def aicr(*args):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    handler = signal.getsignal(signal.SIGTERM)
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        mock.patch.object(console, "fault", wraps=console.fault) as faults,
        mock.patch.object(console, "warn", wraps=console.warn) as warnings,
    ):
        code = main([str(arg) for arg in args])
    signal.signal(signal.SIGTERM, handler)
    out.flush()
    result = Result(code, out.buffer.getvalue().decode(), err.getvalue())
    result.errors = tuple(call.args[0] for call in faults.call_args_list)
    result.warnings = tuple(call.args[0] for call in warnings.call_args_list)
    return result


def load(path):
    return reader.read(path.read_bytes(), str(path)).value


def files_of(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def chart(name, **more):
    helm = {
        "defaultRepository": "https://charts.example.com",
        "defaultVersion": "1.0.0",
        "defaultNamespace": name,
    }
    return {"name": name, "helm": helm, **more}


class Written(NamedTuple):
    """A bundle on disk."""

    root: Path
    notes: str
    warnings: tuple = ()

    def warns_of(self, code, *, at=None, naming=()):
        return problem_among(self.warnings, code, at=at, naming=naming)

    def folder(self, release):
        (found,) = self.root.glob(f"[0-9][0-9][0-9]-{release}")
        return found

    def values(self, release, file="values.yaml"):
        return load(self.folder(release) / file) or {}

    def needs(self):
        releases = load(self.root / "stack.yaml")["releases"]
        return {release["name"]: release.get("needs", []) for release in releases}


def with_repository(args):
    """Adds what a GitOps deployer cannot do without, unless the arguments have it."""
    line = " ".join(map(str, args))
    reads_git = re.search(r"(?:^| )(-d|--deployer)[= ](flux|fleet|argocd)", line)
    if not reads_git or re.search(r"helmop|[= ]oci(://|-layout:)", line):
        return args
    usual = {"--repo": "https://git.example.com/stacks.git", "--repo-path": "."}
    return (*args, *(f"{k}={v}" for k, v in usual.items() if not re.search(f"{k}[= ]", line)))


def bundled(output, *args):
    result = aicr("bundle", *with_repository(("-o", output, *args)))
    assert result.code == 0, result.err
    return Written(output, result.err, result.warnings)


class Data:
    """A catalog with the components `app` and `db`, and an overlay for --service acme."""

    def __init__(self, folder):
        self.root, self.output = folder / "catalog", folder / "bundle"
        self.flags = ("--data", self.root, "--external-only")
        self.registry(chart("app", valueOverrideKeys=["application"]), chart("db"))
        self.overlay("base", componentRefs=[{"name": "app"}, {"name": "db"}])
        self.acme()

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(content, str)
        file.write_text(textwrap.dedent(content) if is_text else json.dumps(content, indent=1))
        return file

    def registry(self, *components):
        self.write("registry.yaml", {"components": components})

    def app(self, **fields):
        self.registry(chart("app", **fields), chart("db"))

    def overlay(self, name, **spec):
        document = {"kind": "RecipeMetadata", "metadata": {"name": name}, "spec": spec}
        return self.write(f"overlays/{name}.yaml", document)

    def mixin(self, name, **spec):
        document = {"kind": "RecipeMixin", "metadata": {"name": name}, "spec": spec}
        self.write(f"mixins/{name}.yaml", document)

    def acme(self, *refs, **spec):
        return self.overlay("acme", criteria={"service": "acme"}, componentRefs=refs, **spec)

    def values(self, text, **ref):
        self.write("components/app/values.yaml", text)
        self.acme({"name": "app", "valuesFile": "components/app/values.yaml", **ref})

    def recipe(self, *args):
        return aicr("recipe", *self.flags, "--service", "acme", *args)

    def try_bundle(self, *args):
        flags = (*self.flags, "--service", "acme", *with_repository(args))
        return aicr("bundle", "-o", self.output, *flags)

    def bundle(self, *args):
        return bundled(self.output, *self.flags, "--service", "acme", *args)


def snapshot_document(readings):
    """From {"K8s.server": {"version": "v1.33.0"}} to a Snapshot. A list gives items."""
    types = {}
    for name, data in readings.items():
        type_name, _, subtype = name.partition(".")
        entry = {"subtype": subtype, "items" if isinstance(data, list) else "data": data}
        types.setdefault(type_name, []).append(entry)
    measurements = [{"type": name, "subtypes": subtypes} for name, subtypes in types.items()]
    return {"kind": "Snapshot", "apiVersion": "aicr.run/v1", "measurements": measurements}


def snapshot_file(folder, readings):
    path = folder / "snapshot.yaml"
    path.write_text(json.dumps(snapshot_document(readings)))
    return path

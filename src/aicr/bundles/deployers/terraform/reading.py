"""The module calls of main.tf, as far as they keep the form in which they were written."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from aicr.bundles.deployers.shared import reading
from aicr.bundles.deployers.shared.release_folders import DIGESTS_KEY
from aicr.bundles.installs import Install, ValuesFile
from aicr.core.charts import RemoteChart
from aicr.core.errors import Location

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_VERSION = rf"local\.chart_versions\[({_STRING})\]"
_HERE = "${path.module}/"


def read(root: Path) -> Iterator[Install]:
    text = re.sub(r"(?m)^\s*(#|//).*\n", "", reading.text_of(root / "main.tf"))
    versions = dict(re.findall(rf"(?m)^\s+({_STRING})\s*=\s*({_STRING})", text))
    calls = dict(re.findall(r'(?ms)^module\s+"([^"]+)"\s*\{(.*?)^\}', text))
    arguments = {
        label: dict(re.findall(r"(?m)^\s+(\w+)\s*=\s*(.+?)\s*$", body))
        for label, body in calls.items()
    }
    names = {label: _literal(each["name"]) for label, each in arguments.items() if "chart" in each}
    for label, name in names.items():
        given, body = arguments[label], calls[label]
        chart: RemoteChart | Path = root / _literal(given["chart"]).removeprefix(_HERE)
        if "repository" in given:
            key = re.fullmatch(_VERSION, given["chart_version"])
            version = versions[key[1]] if key else given["chart_version"]
            chart = RemoteChart(*map(_literal, (given["repository"], given["chart"], version)))
        entries = {line: _values(root, line, versions) for line in _list(body, "values")}
        needed = re.findall(r"module\.([\w-]+)", " ".join(_list(body, "depends_on")))
        yield Install(
            name,
            _literal(given["namespace"]),
            chart,
            tuple(filter(None, entries.values())),
            needs=tuple(
                names.get(each, each) for each in needed if each in names or each not in calls
            ),
            waits_for_jobs=given.get("wait") == given.get("wait_for_jobs") == "true",
            timeout_seconds=int(given["timeout"]),
            unread=tuple(line for line, values in entries.items() if values is None),
        )


def _values(root: Path, entry: str, versions: dict[str, str]) -> ValuesFile | None:
    if file := re.fullmatch(rf"file\(({_STRING})\),?", entry):
        return reading.values_file(root / _literal(file[1]).removeprefix(_HERE))
    if entry.startswith("yamlencode({ aicrChartVersion") and (key := re.search(_VERSION, entry)):
        return reading.watched_version(_literal(versions[key[1]]), root / "main.tf")
    if entry.startswith(f"yamlencode({{ {DIGESTS_KEY}"):
        names = (_literal(each).removeprefix(_HERE) for each in re.findall(_STRING, entry))
        return reading.watched_digests((root / name for name in names), root / "main.tf")
    if entry.startswith("yamlencode({ aicrChartHashes"):
        # Only Terraform can work these out, and they only make a gate run again.
        return reading.embedded_values({}, Location(str(root / "main.tf")))
    return None


def _list(body: str, name: str) -> list[str]:
    found = re.search(rf"(?ms)^\s+{name}\s*=\s*\[(.*?)\]\s*$", body)
    return [line.strip() for line in found[1].splitlines() if line.strip()] if found else []


def _literal(text: str) -> str:
    if not re.fullmatch(_STRING, text):
        raise ValueError(f"{text} is not a plain string")
    return str(json.loads(text)).replace("$${", "${").replace("%%{", "%{")

"""The Applications that the bundle's chart renders."""

from collections.abc import Iterator
from pathlib import Path

from aicr.bundles.deployers.argocd import reading
from aicr.bundles.installs import Install
from aicr.core.documents import reader
from aicr.core.errors import InvalidInputError, Location


def read(root: Path) -> Iterator[Install]:
    # With its HTTP and TLS, this would slow down every `aicr bundle`.
    from aicr.clients import helm  # noqa: PLC0415

    try:
        text = helm.template("aicr", root, "argocd", ["deployer: {includeRootApp: false}"])
    except helm.HelmError as error:
        message = f"Helm cannot render this bundle's chart: {error}"
        raise InvalidInputError(message, at=Location(str(root)), code="render-failed") from None
    documents = (each for each in reader.read_all(text, f"{root} (rendered)") if each.value)
    return reading.installs_of(root, [d for d in documents if d.value["kind"] == "Application"])

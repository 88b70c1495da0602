"""OCI manifests, and files as an artifact. The same files always give the same digest."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, NamedTuple

import msgspec

from aicr.clients.oci import archives
from aicr.clients.oci.references import DIGEST
from aicr.core.documents import reader
from aicr.core.errors import ConflictError, InvalidInputError, Location, Problem

MANIFEST = "application/vnd.oci.image.manifest.v1+json"
INDEX = "application/vnd.oci.image.index.v1+json"
BUNDLE = "application/vnd.nvidia.aicr.artifact"
CHART = "application/vnd.cncf.helm.config.v1+json"

# Argo CD takes only this one and Helm's, unless it is configured otherwise. Flux takes any.
_LAYER = "application/vnd.oci.image.layer.v1.tar+gzip"
_CHART_LAYER = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
_EMPTY = ("application/vnd.oci.empty.v1+json", b"{}")
_TITLE = "org.opencontainers.image.title"
_ORAS_FOLDER = "io.deis.oras.content.unpack"
# Helm refuses to load a chart that is over either.
_MOST_CHART_FILE_BYTES = 5 * 2**20
_MOST_CHART_BYTES = 100 * 2**20


class Descriptor(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    media_type: str
    # It becomes part of a path and of an address.
    digest: Annotated[str, msgspec.Meta(pattern=rf"\A{DIGEST}\Z")]
    size: Annotated[int, msgspec.Meta(ge=0)]
    artifact_type: str = ""
    annotations: dict[str, str] | None = None


class Manifest(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    schema_version: int
    config: Descriptor
    layers: tuple[Descriptor, ...]
    media_type: str = ""
    artifact_type: str = ""
    subject: Descriptor | None = None
    annotations: dict[str, str] | None = None

    @property
    def kind(self) -> str:
        return self.artifact_type or self.config.media_type


def digest_of(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def describe(media_type: str, data: bytes, **more: Any) -> Descriptor:
    return Descriptor(media_type, digest_of(data), len(data), **more)


def verified(data: bytes, digest: str) -> bytes:
    if (found := digest_of(data)) != digest:
        hint = "it was damaged or changed after it was pushed; nothing of it was used"
        message = f"digest mismatch: asked for {digest}, and got {found}"
        raise ConflictError(message, hint=hint, code="digest-mismatch")
    return data


def encode(document: object) -> bytes:
    return msgspec.json.encode(msgspec.to_builtins(document), order="sorted")


def read_manifest(data: bytes) -> Manifest:
    try:
        return msgspec.json.decode(data, type=Manifest)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        message = f"not a valid artifact manifest: {error}"
        raise InvalidInputError(message, code="invalid-manifest") from None


def read_index(data: bytes) -> dict[str, Any]:
    """Untyped, so that what other tools wrote in it survives a change."""
    try:
        index = msgspec.json.decode(data, type=dict[str, Any])
        entries = msgspec.convert(index.get("manifests") or [], list[dict[str, Any]])
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"the OCI index cannot be read: {error}") from None
    return index | {"manifests": entries}


def read_entry(entry: dict[str, Any]) -> Descriptor:
    try:
        return msgspec.convert(entry, Descriptor)
    except msgspec.ValidationError as error:
        raise InvalidInputError(f"the OCI index cannot be read: {error}") from None


def empty_index() -> dict[str, Any]:
    return {"schemaVersion": 2, "mediaType": INDEX, "manifests": []}


class Artifact(NamedTuple):
    manifest: bytes
    blobs: tuple[bytes, ...]

    @property
    def digest(self) -> str:
        return digest_of(self.manifest)


def of_files(files: Mapping[str, bytes], artifact_type: str) -> Artifact:
    layer = archives.pack(files)
    # `oras pull` skips a layer that has no title.
    described = describe(_LAYER, layer, annotations={_TITLE: "bundle.tar.gz"})
    manifest = Manifest(2, describe(*_EMPTY), (described,), MANIFEST, artifact_type)
    return Artifact(encode(manifest), (_EMPTY[1], layer))


def of_chart(files: Mapping[str, bytes]) -> Artifact:
    """Unlike `helm package`, this keeps every file, and keeps Chart.yaml as it is."""
    metadata = reader.read(files.get("Chart.yaml", b""), "Chart.yaml").value
    if not isinstance(metadata, dict) or not all(
        isinstance(metadata.get(key), str) and metadata[key] for key in ("name", "version")
    ):
        raise InvalidInputError("a chart needs a name and a version", at=Location("Chart.yaml"))
    InvalidInputError.raise_any(_too_large_for_helm(files))
    name, config = metadata["name"], encode(metadata)
    layer = archives.pack({f"{name}/{path}": data for path, data in files.items()})
    manifest = Manifest(
        2,
        describe(CHART, config),
        (describe(_CHART_LAYER, layer),),
        MANIFEST,
        annotations={_TITLE: name, "org.opencontainers.image.version": metadata["version"]},
    )
    return Artifact(encode(manifest), (config, layer))


def _too_large_for_helm(files: Mapping[str, bytes]) -> Iterator[Problem]:
    hint = "use --deployer argocd, whose artifact is not a chart"
    for path in sorted(files):
        if len(files[path]) > _MOST_CHART_FILE_BYTES:
            message = f"is over {_MOST_CHART_FILE_BYTES >> 20} MiB, Helm's limit for a chart's file"
            yield Problem(message, Location(path), hint, code="file-too-large")
    if sum(map(len, files.values())) >= _MOST_CHART_BYTES:
        message = f"Helm loads only charts under {_MOST_CHART_BYTES >> 20} MiB"
        yield Problem(message, hint=hint, code="too-large")


def of_referrer(
    data: bytes, artifact_type: str, subject: Descriptor, annotations: Mapping[str, str]
) -> Artifact:
    layers = (describe(artifact_type, data),)
    manifest = Manifest(
        2, describe(*_EMPTY), layers, MANIFEST, artifact_type, subject, dict(annotations) or None
    )
    return Artifact(encode(manifest), (_EMPTY[1], data))


def content_layer(manifest: Manifest) -> Descriptor:
    # A signed chart has its provenance file as a second layer.
    layers = [each for each in manifest.layers if each.media_type.endswith("tar+gzip")]
    if len(layers) != 1:
        raise InvalidInputError(
            f"the artifact has {len(layers)} tar+gzip layers, where one is expected"
        )
    return layers[0]


def files_of(layer: Descriptor, data: bytes) -> dict[str, bytes]:
    """Helm and ORAS put the files under one folder, which is taken off."""
    files, notes = archives.unpack(data), layer.annotations or {}
    if layer.media_type == _CHART_LAYER:
        folder = min(files, default="").partition("/")[0]
    elif notes.get(_ORAS_FOLDER) == "true":
        folder = notes.get(_TITLE, "").removeprefix("./").strip("/")
    else:
        return files
    if folder in ("", "."):
        return files
    if strays := sorted(path for path in files if not path.startswith(f"{folder}/")):
        raise InvalidInputError(f"the archive's {strays[0]!r} lies outside its folder {folder!r}")
    return {path.removeprefix(f"{folder}/"): content for path, content in files.items()}

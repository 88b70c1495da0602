"""Everything that a stack downloads, and the copies that fill a mirror with it."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from aicr.bundles.mirror.addresses import Mirror
from aicr.core.charts import RemoteChart
from aicr.core.documents.models import Model
from aicr.core.images import ImageName, parse_image


class Chart(Model, frozen=True):
    name: str
    version: str
    # An http(s):// index, or an oci:// prefix that does not yet hold the chart's name.
    repository: str
    components: tuple[str, ...] = ()
    # Of the archive, in hexadecimal. Empty if the chart was not available as an archive.
    sha256: str = ""
    # The bundle carries it.
    vendored: bool = False
    target: str = ""
    namespace: str = ""


class Image(Model, frozen=True):
    # In full: HOST/PATH[:TAG][@DIGEST]. That of a node-local image is as the pod spells it.
    reference: str
    components: tuple[str, ...] = ()
    # Part of the node's own image, and in no registry.
    node_local: bool = False
    # What an operator adds to the name at run time, and is not known: "tag", or such as "os arch".
    lacks: str = ""
    target: str = ""


class File(Model, frozen=True):
    """A download that a Job of the bundle makes."""

    url: str
    sha256: str
    components: tuple[str, ...] = ()


class Gap(NamedTuple):
    """Why a list may not be complete."""

    reason: str
    # It can name paths and hosts.
    helm_output: str = ""


class Artifacts(Model, frozen=True):
    charts: tuple[Chart, ...] = ()
    images: tuple[Image, ...] = ()
    files: tuple[File, ...] = ()
    # An image that lacks something has an entry here too.
    missing: tuple[Gap, ...] = ()

    @property
    def gaps(self) -> list[str]:
        return [": ".join(filter(None, each)) for each in self.missing]


class Copy(NamedTuple):
    source: str
    target: str


def with_targets(artifacts: Artifacts, mirror: Mirror) -> Artifacts:
    def chart(each: Chart) -> Chart:
        target = mirror.chart(RemoteChart(each.repository, each.name, each.version)).repository
        return each if each.vendored else replace(each, target=target)

    def image(each: Image) -> Image:
        name = None if each.node_local or each.lacks else parse_image(each.reference)
        return replace(each, target=str(mirror.image(name))) if name else each

    charts, images = map(chart, artifacts.charts), map(image, artifacts.images)
    return replace(artifacts, charts=tuple(charts), images=tuple(images))


def copies_of(artifacts: Artifacts) -> list[Copy]:
    """From registry to registry. A chart of an HTTP repository needs Helm instead."""
    found = dict.fromkeys((*_image_copies(artifacts), *_chart_copies(artifacts)))
    return [each for each in found if each.source != each.target]


def _image_copies(artifacts: Artifacts) -> Iterator[Copy]:
    pairs: list[tuple[ImageName, ImageName]] = [
        (source, target)
        for each in artifacts.images
        if (source := parse_image(each.reference)) and (target := parse_image(each.target))
    ]
    claims = Counter(target._replace(digest="") for _, target in pairs)
    for source, target in pairs:
        # skopeo refuses a name with both a tag and a digest. A tag keeps a copy from being swept
        # away, but can hold only one.
        tagged = target._replace(digest="")
        is_free = target.tag and (not target.digest or claims[tagged] == 1)
        if source != target:
            yield Copy(
                str(source._replace(tag="") if source.digest else source),
                str(tagged if is_free else target._replace(tag="")),
            )


def _chart_copies(artifacts: Artifacts) -> Iterator[Copy]:
    for each in artifacts.charts:
        if each.target and each.repository.startswith("oci://"):
            end = f"/{each.name}:{each.version.replace('+', '_')}"
            yield Copy(
                *(url.removeprefix("oci://") + end for url in (each.repository, each.target))
            )

"""Charts, images and files come from where the bundle means them to."""

from collections.abc import Iterator

from aicr.bundles.rendering.images import Mention, deployers_images, downloads_of, pulls_of
from aicr.bundles.rendering.releases import RenderedRelease
from aicr.checks.model import RenderedBundle, finding, rule
from aicr.core.charts import RemoteChart
from aicr.core.documents.tree import format_path
from aicr.core.findings import Finding
from aicr.core.images import is_within
from aicr.core.urls import redacted


@rule("outside-mirror", "A chart, image or file does not come from the mirror")
def outside_mirror(bundle: RenderedBundle) -> Iterator[Finding]:
    if not (mirror := bundle.contents.registry_mirror):
        return
    for release in bundle.releases:
        yield from _fetched_by_tools(release, mirror)
        pulls = pulls_of(release)
        for mention, within in pulls.uses:
            if _leaves(mention, mirror):
                yield finding(
                    within,
                    f"the image {mention.text}, at {format_path(mention.path)}, is not in {mirror}",
                    "set the image's value to the target that `aicr mirror list` shows",
                )
        if pulls.upgrade_failure:
            message = f"could not tell which images an upgrade uses: {pulls.upgrade_failure}"
            fix = "check the images of the chart's upgrade hooks yourself"
            yield finding(release.name, message, fix, "warning")
    for mention in deployers_images(bundle.contents):
        if _leaves(mention, mirror):
            message = f"the image {mention.text} of the deployer's hooks is not in {mirror}"
            yield finding("", message, "bundle again with --registry-mirror")


def _leaves(mention: Mention, mirror: str) -> bool:
    return not mention.is_node_local and not is_within(mention.text, mirror)


def _fetched_by_tools(release: RenderedRelease, mirror: str) -> Iterator[Finding]:
    chart = release.install.source
    if isinstance(chart, RemoteChart) and not is_within(chart.repository, f"oci://{mirror}"):
        yield finding(
            release.name,
            f"the chart {chart.name} comes from {redacted(chart.repository)}, not from {mirror}",
            "bundle again with --registry-mirror, or with --vendor-charts",
        )
    for url in downloads_of(release):
        message = f"a Job of this release downloads {redacted(url)}, which cannot be mirrored"
        yield finding(release.name, message, "bundle with --vendor-charts")


@rule("chart-version", "--charts has another version of a chart than the bundle")
def chart_version(bundle: RenderedBundle) -> Iterator[Finding]:
    for release in bundle.releases:
        wanted = release.install.chart
        if release.has_another_version and release.chart and isinstance(wanted, RemoteChart):
            found = release.chart.metadata.get("version")
            yield finding(
                release.name,
                f"the bundle installs the chart {wanted.name} {wanted.version}, "
                f"but was checked with version {found}",
                f"put {wanted.name}-{wanted.version}.tgz in the --charts folder",
                "warning",
            )

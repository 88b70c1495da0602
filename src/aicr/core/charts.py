"""A Helm chart in a repository, and as that serves it."""

import msgspec


class RemoteChart(msgspec.Struct, frozen=True):
    # An http(s):// index, or an oci:// prefix that does not yet hold the chart's name.
    repository: str
    name: str
    version: str

    @property
    def is_oci(self) -> bool:
        return self.repository.startswith("oci://")


class ChartArchive(msgspec.Struct, frozen=True):
    """A remote chart as its repository serves it."""

    data: bytes
    # What it holds, by the path below the chart's own folder.
    files: dict[str, bytes]

"""Where a mirror keeps each chart and image. The mapping is reversible, so no two collide."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from msgspec.structs import replace

from aicr.core.charts import RemoteChart
from aicr.core.errors import InvalidInputError, Location
from aicr.core.images import HOST, PATH, ImageName, is_within, names_a_host, parse_image

FLAG = "--registry-mirror"

# No host has such a name, since each has a dot or a port, or is localhost.
_FOLDERS = {"https": "helm", "http": "helm-http"}
_ESCAPE = "x__"


@dataclass(frozen=True)
class Mirror:
    # HOST[/PREFIX]
    address: str

    @classmethod
    def parse(cls, text: str, at: Location | None = None) -> "Mirror":
        host, slash, prefix = text.removeprefix("oci://").rstrip("/").partition("/")
        if "@" in text:
            code, message = "credentials-in-url", "a mirror's address takes no login and no digest"
            hint = "log in with docker login"
        elif "://" in text.removeprefix("oci://"):
            code, message = "unexpected-scheme", "a mirror's address takes no scheme"
            hint = "give HOST[/PREFIX]"
        elif not re.fullmatch(HOST, host):
            code, message = "invalid-host", f"{host!r} is not a registry's host"
            hint = "without a dot or a port, a container runtime reads it as a Docker Hub user"
        elif slash and not re.fullmatch(PATH, prefix):
            code, message = "invalid-path", f"{prefix!r} is not a path in a registry"
            hint = "use lower-case letters and digits, separated by . _ - or /"
        else:
            return cls(host.lower() + slash + prefix)
        raise InvalidInputError(message, at=at or Location(FLAG), hint=hint, code=code)

    def holds(self, text: str) -> bool:
        return is_within(text.removeprefix("oci://"), self.address)

    def place(self, start: str) -> str:
        """Of HOST[/PATH], which may be only the start of a name.

        >>> Mirror("hub.example/gpu").place("localhost:5000/team")
        'hub.example/gpu/localhost_5000/team'
        """
        host, slash, rest = start.partition("/")
        return start if self.holds(start) else f"{self.address}/{_host_folder(host)}{slash}{rest}"

    def image(self, name: ImageName) -> ImageName:
        host, _, path = self.place(name.repository).partition("/")
        return name._replace(host=host, path=path)

    def chart(self, chart: RemoteChart) -> RemoteChart:
        """
        >>> Mirror("hub.example").chart(RemoteChart("https://a.example/b", "c", "1")).repository
        'oci://hub.example/helm/a.example/b'
        """
        url = urlsplit(chart.repository.rstrip("/"))
        host = url.netloc.rpartition("@")[2].lower()
        if url.scheme == "oci":
            return replace(chart, repository=f"oci://{self.place(host + url.path)}")
        folders = (
            _FOLDERS[url.scheme],
            _host_folder(host),
            *map(_escaped, url.path.split("/")[1:]),
        )
        return replace(chart, repository=f"oci://{self.address}/{'/'.join(folders)}")

    def source_of_image(self, name: ImageName) -> ImageName:
        """One that is not a copy of another is its own source."""
        source = parse_image(text := self._source(name.repository))
        if source and source.repository == text:
            return name._replace(host=source.host, path=source.path)
        return name

    def source_of_chart(self, chart: RemoteChart) -> RemoteChart:
        if not (chart.repository.startswith("oci://") and self.holds(chart.repository)):
            return chart
        place = chart.repository.removeprefix("oci://")
        first, *folders = place.removeprefix(f"{self.address}/").split("/")
        for scheme, folder in _FOLDERS.items():
            if first == folder and folders:
                path = "/".join((_host_of(folders[0]), *map(_unescaped, folders[1:])))
                return replace(chart, repository=f"{scheme}://{path}")
        return replace(chart, repository=f"oci://{self._source(place)}")

    def _source(self, place: str) -> str:
        folder, slash, rest = place.removeprefix(f"{self.address}/").partition("/")
        is_a_copy = self.holds(place) and names_a_host(_host_of(folder))
        return _host_of(folder) + slash + rest if is_a_copy else place


def _host_folder(host: str) -> str:
    """A path can hold no colon, and a host no underscore."""
    folder = host.lower().replace(":", "_")
    is_plain = "_" not in host and re.fullmatch(PATH, folder) and "__" not in folder
    return folder if is_plain else _ESCAPE + host.lower().encode().hex()


def _host_of(folder: str) -> str:
    return _unescaped(folder) if folder.startswith(_ESCAPE) else folder.replace("_", ":")


def _escaped(part: str) -> str:
    is_plain = re.fullmatch(PATH, part) and not part.startswith(_ESCAPE)
    return part if is_plain else _ESCAPE + f"{part}/".encode().hex()


def _unescaped(folder: str) -> str:
    if not re.fullmatch(f"{_ESCAPE}([0-9a-f]{{2}})+", folder):
        return folder
    return bytes.fromhex(folder.removeprefix(_ESCAPE)).decode(errors="replace").removesuffix("/")

"""Asks an image's registry, anonymously, which architectures the image is built for."""

import json
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from aicr.clients.oci.credentials import api_host
from aicr.clients.oci.session import MANIFEST_TYPES, Session
from aicr.core.documents.tree import lookup
from aicr.core.errors import AicrError, UnavailableError
from aicr.core.images import DIGEST, parse_image
from aicr.core.kube.quantities import maps_in
from aicr.core.urls import is_loopback

_SECONDS_PER_IMAGE = 20
_MOST_THREADS = 8


def architectures_of_all(
    images: Sequence[str],
) -> tuple[dict[str, tuple[str, ...]], dict[str, str]]:
    """The answers, and for each other image the reason that there is none."""
    with ThreadPoolExecutor(_MOST_THREADS) as pool:
        outcomes = dict(zip(images, pool.map(_outcome, images), strict=True))
    return (
        {image: found for image, found in outcomes.items() if not isinstance(found, str)},
        {image: found for image, found in outcomes.items() if isinstance(found, str)},
    )


def locate(image: str) -> tuple[str, str]:
    """The address of its repository, and its digest or tag.

    >>> locate("ubuntu")
    ('https://registry-1.docker.io/v2/library/ubuntu', 'latest')
    >>> locate("localhost:5000/team/app:1")
    ('http://localhost:5000/v2/team/app', '1')
    """
    if not (name := parse_image(image)):
        raise UnavailableError("that is not an image's name")
    host = api_host(name.host)
    scheme = "http" if is_loopback(f"//{host}") else "https"
    return f"{scheme}://{host}/v2/{name.path}", name.digest or name.tag


def _outcome(image: str) -> tuple[str, ...] | str:
    try:
        return _architectures(image) or "the registry names no architecture"
    except AicrError as error:
        # Its hint would name flags that apply only to bundles.
        return error.problems[0].message
    except (ValueError, RecursionError):
        return "the registry's answer cannot be read"


def _architectures(image: str) -> tuple[str, ...]:
    address, reference = locate(image)
    session = Session(address, seconds=_SECONDS_PER_IMAGE)
    manifest = _get(session, f"{address}/manifests/{reference}")
    platforms = [each.get("platform") for each in maps_in(lookup(manifest, ("manifests",)))]
    if re.fullmatch(DIGEST, config := str(lookup(manifest, ("config", "digest")))):
        platforms = [_get(session, f"{address}/blobs/{config}")]
    names = {str(lookup(each, ("architecture",)) or "") for each in platforms}
    # An entry without a platform may suit any node. Attestations are listed as "unknown".
    return () if "" in names else tuple(sorted(names - {"unknown"}))


def _get(session: Session, url: str) -> Any:
    answer = session.request("GET", url, headers={"Accept": ", ".join(MANIFEST_TYPES)})
    if answer.status != 200:
        raise UnavailableError(f"the registry answered {answer.status} to an anonymous request")
    return json.loads(answer.body)

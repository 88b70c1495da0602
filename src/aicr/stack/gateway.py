"""The inference gateway has no authentication, so its load balancer is never open by default."""

from collections.abc import Mapping

from aicr.documents.tree import describe
from aicr.errors import InvalidInputError, Location, Problem
from aicr.stack.draft import Draft

_COMPONENT = "agentgateway"
_RANGES = "allowedSourceRanges"
_PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"]


def restrict_sources(drafts: Mapping[str, Draft]) -> None:
    if (gateway := drafts.get(_COMPONENT)) is None:
        return
    ranges, at = gateway.get(_RANGES), gateway.origin(_RANGES)
    if ranges is None or ranges == []:
        gateway.put((_RANGES,), _PRIVATE_RANGES, Location("the default for the gateway"))
        return
    if not isinstance(ranges, list):
        hint = f"""--set-json '{_COMPONENT}:{_RANGES}=["203.0.113.0/24"]'"""
        raise InvalidInputError(
            f"{_RANGES} must be a list, not {describe(ranges)}", at=at, hint=hint
        )
    InvalidInputError.raise_any(
        Problem(f"{entry!r} in {_RANGES} is not a canonical CIDR", at, correction)
        for entry in ranges
        if (correction := _correction(entry))
    )
    if any(entry.endswith("/0") for entry in ranges):
        gateway.warnings.append(Problem("the inference gateway will be open to everyone", at))


def _correction(entry: object) -> str | None:
    import ipaddress

    try:
        canonical = str(ipaddress.ip_network(str(entry), strict=False))
    except ValueError:
        return "write it as 203.0.113.0/24"
    return None if canonical == entry else f"did you mean {canonical}?"

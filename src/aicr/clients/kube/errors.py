"""A request that failed, as an error that has both an HTTP status and an exit code."""

from http import HTTPStatus

from aicr.core import errors
from aicr.incluster.api import ApiError, Object, as_object


class ClusterError(errors.AicrError, ApiError):
    """The status is 0 where no answer came."""

    @property
    def may_pass(self) -> bool:
        return self.status in (0, HTTPStatus.TOO_MANY_REQUESTS) or self.status >= 500


class _RejectedError(ClusterError, errors.InvalidInputError): ...


class _ForbiddenError(ClusterError, errors.UnauthorizedError): ...


class _AbsentError(ClusterError, errors.NotFoundError): ...


class _ConflictError(ClusterError, errors.ConflictError): ...


class _ThrottledError(ClusterError, errors.RateLimitedError): ...


class _UnansweredError(ClusterError, errors.UnavailableError): ...


_BY_STATUS: dict[int, type[ClusterError]] = {
    HTTPStatus.BAD_REQUEST: _RejectedError,
    HTTPStatus.UNAUTHORIZED: _ForbiddenError,
    HTTPStatus.FORBIDDEN: _ForbiddenError,
    HTTPStatus.NOT_FOUND: _AbsentError,
    HTTPStatus.CONFLICT: _ConflictError,
    HTTPStatus.UNPROCESSABLE_ENTITY: _RejectedError,
    HTTPStatus.TOO_MANY_REQUESTS: _ThrottledError,
}


def failure(
    message: str, status: int = 0, reason: Object | None = None, code: str = "no-answer"
) -> ClusterError:
    error = _BY_STATUS.get(status, _UnansweredError)(
        message, code=f"http-{status}" if status else code
    )
    error.status, error.reason = status, reason or {}
    return error


def refusal(subject: str, status: int, body: bytes) -> ClusterError:
    """The body is a Status, or the page of a proxy."""
    text = body.decode(errors="replace")
    reason = as_object(text) or {}
    cause = reason.get("message") or text.strip()[:200]
    return failure(f"{subject}: {status} {cause}", status, reason)

"""What passes between the HTTP process and a worker."""

import json
import pickle
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from aicr.core.errors import AicrError, Problem

STATUSES = {
    "INVALID_REQUEST": 400,
    "UNAUTHORIZED": 401,
    "NOT_FOUND": 404,
    "METHOD_NOT_ALLOWED": 405,
    "CANCELED": 408,
    "CONFLICT": 409,
    "RATE_LIMIT_EXCEEDED": 429,
    "INTERNAL": 500,
    "SERVICE_UNAVAILABLE": 503,
    "TIMEOUT": 504,
}
RETRYABLE = ("RATE_LIMIT_EXCEEDED", "INTERNAL", "SERVICE_UNAVAILABLE", "TIMEOUT")
LENGTH = struct.Struct("!Q")

# By default, nginx refuses an answer whose headers take over 4 KiB.
_MOST_WARNING_BYTES = 3000
_MOST_PROBLEMS = 50
_LONGEST_TEXT = 2000


class Job(NamedTuple):
    path: str
    method: str
    query: bytes
    body: bytes


class Answer(NamedTuple):
    body: bytes
    headers: Mapping[str, str]
    is_repeatable: bool = True


class Refusal(NamedTuple):
    code: str
    message: str
    details: Mapping[str, object] = {}
    # 0 is the code's usual one.
    status: int = 0
    headers: Mapping[str, str] = {}
    # For the operator's log alone.
    cause: str = ""


class Reply(NamedTuple):
    outcome: Answer | Refusal
    # The worker has grown, and should be replaced.
    is_spent: bool = False


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def bug(cause: str) -> Refusal:
    return Refusal("INTERNAL", "the server failed; its log has the cause", cause=cause)


def refusal_of(error: AicrError) -> Refusal:
    problems = _described(error.problems[:_MOST_PROBLEMS])
    lines = [": ".join(each[key] for key in ("at", "message") if key in each) for each in problems]
    if left_out := len(error.problems) - len(problems):
        lines.append(f"and {left_out} more")
    return Refusal(error.code, "\n".join(lines), {**error.details, "problems": problems})


def warning_headers(warnings: Sequence[Problem]) -> dict[str, str]:
    if not warnings:
        return {}
    return {
        "x-aicr-warning-count": str(len(warnings)),
        "x-aicr-warnings": warnings_json(warnings, _MOST_WARNING_BYTES),
    }


def warnings_json(warnings: Sequence[Problem], most_bytes: int) -> str:
    """An ASCII array of the first ones, as many as fit."""
    items, size = [], len("[]")
    for each in _described(warnings):
        item = json.dumps(each, separators=(",", ":")).replace("\x7f", r"\u007f")
        if (size := size + len(item) + 1) > most_bytes:
            break
        items.append(item)
    return f"[{','.join(items)}]"


def _described(problems: Iterable[Problem]) -> list[dict[str, str]]:
    """A flag is named as the parameter that it came from."""
    described = []
    for message, at, hint, code in problems:
        place = at and str(at).removeprefix("--")
        fields = {"code": code, "message": message, "at": place, "hint": hint}
        described.append({key: _cut(text) for key, text in fields.items() if text})
    return described


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}..."

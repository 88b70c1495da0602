"""Errors with a code, a place and a next step. Only the fronts format them."""

from collections.abc import Iterable, Mapping
from itertools import chain, repeat
from typing import ClassVar, NamedTuple, Self


class Location(NamedTuple):
    """Where something was written: a file and line, or a flag."""

    source: str
    line: int | None = None

    def __str__(self) -> str:
        return self.source if self.line is None else f"{self.source}:{self.line}"


class Problem(NamedTuple):
    """One fault, or one warning."""

    message: str
    at: Location | None = None
    hint: str | None = None
    # Tells it from other problems at the same place, as in "unknown-component".
    code: str = ""

    def __str__(self) -> str:
        text = f"{self.at}: {self.message}" if self.at else self.message
        return f"{text}\n  {self.hint}" if self.hint else text


class AicrError(Exception):
    """A failure that is not a bug. It holds every problem that one run found."""

    code: ClassVar[str] = "INTERNAL"
    exit_code: ClassVar[int] = 8

    def __init__(
        self,
        message: str,
        *,
        at: Location | None = None,
        hint: str | None = None,
        code: str = "",
        details: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(message)
        self.problems: tuple[Problem, ...] = (Problem(message, at, hint, code),)
        self.details = dict(details or {})
        # Of the first problems, where the error was made from others. The rest have `code`.
        self.error_codes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))

    def coded_problems(self) -> Iterable[tuple[Problem, str]]:
        return zip(self.problems, chain(self.error_codes, repeat(self.code)), strict=False)

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> Self:
        distinct = tuple(dict.fromkeys(problems))
        error = cls(distinct[0].message)
        error.problems = distinct
        return error

    @classmethod
    def raise_any(cls, problems: Iterable[Problem]) -> None:
        if found := list(problems):
            raise cls.of(found)


class InvalidInputError(AicrError):
    code = "INVALID_REQUEST"
    exit_code = 2


class ConflictError(AicrError):
    code = "CONFLICT"
    exit_code = 2


class NotFoundError(AicrError):
    code = "NOT_FOUND"
    exit_code = 3


class UnauthorizedError(AicrError):
    code = "UNAUTHORIZED"
    exit_code = 4


class TimedOutError(AicrError):
    code = "TIMEOUT"
    exit_code = 5


class UnavailableError(AicrError):
    code = "SERVICE_UNAVAILABLE"
    exit_code = 6


class RateLimitedError(AicrError):
    code = "RATE_LIMIT_EXCEEDED"
    exit_code = 7


class CanceledError(AicrError):
    code = "CANCELED"
    exit_code = 9


# The least likely to pass by itself comes first.
_GRAVEST_FIRST = (
    ConflictError,
    InvalidInputError,
    UnauthorizedError,
    NotFoundError,
    RateLimitedError,
    TimedOutError,
    UnavailableError,
    CanceledError,
    AicrError,
)


def combined(errors: Iterable[AicrError]) -> AicrError:
    """One error of the gravest kind among them. Each problem keeps its own code.

    >>> error = combined([TimedOutError("slow"), UnauthorizedError("refused")])
    >>> error.code, [code for _, code in error.coded_problems()]
    ('UNAUTHORIZED', ['TIMEOUT', 'UNAUTHORIZED'])
    """
    errors = list(errors)
    codes = {problem: code for each in errors for problem, code in each.coded_problems()}
    kind = next(kind for kind in _GRAVEST_FIRST if any(isinstance(e, kind) for e in errors))
    error = kind.of(codes)
    error.error_codes = tuple(codes.values())
    return error


class Faults:
    """Gathers the faults of independent steps, so that one run reports them all.

    Each ``with faults:`` block swallows an InvalidInputError; ``raise_any`` raises them as one.
    """

    def __init__(self) -> None:
        self.problems: list[Problem] = []

    def __enter__(self) -> None:
        return None

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, InvalidInputError):
            self.problems.extend(error.problems)
            return True
        return False

    def raise_any(self) -> None:
        InvalidInputError.raise_any(self.problems)


_MOST_NAMES_LISTED = 30


def suggest(word: str, names: Iterable[str], noun: str = "names") -> str:
    """Give the nearest valid name or, failing that, all of them.

    >>> suggest("servce", ["service", "intent"])
    "did you mean 'service'?"
    >>> suggest("cloud", ["service", "intent"], "keys")
    'valid keys: intent, service'
    """
    import difflib  # noqa: PLC0415 (every run imports this module, and few need a hint)

    by_lower_case = {name.lower(): name for name in sorted(names)}
    if close := difflib.get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0.7):
        return f"did you mean {by_lower_case[close[0]]!r}?"
    listed = list(by_lower_case.values())
    if not listed:
        return f"there are no {noun} here"
    more = ", ..." if len(listed) > _MOST_NAMES_LISTED else ""
    return f"valid {noun}: {', '.join(listed[:_MOST_NAMES_LISTED])}{more}"

"""Expecting an error from a function, by its code and place."""

import contextlib

import pytest

from support.commands import problem_among


@contextlib.contextmanager
def raises(kind, code, *, at=None, naming=()):
    with pytest.raises(kind) as raised:
        yield raised
    problem_among(raised.value.problems, code, at=at, naming=naming)

"""One declaration serves every front."""

from typing import Annotated

import pytest

from aicr.app.cli.parser import Parser
from aicr.app.config.loading import ConfigFile
from aicr.core.documents import reader
from aicr.core.documents.document import Place
from aicr.core.errors import InvalidInputError, Location
from aicr.core.keywords import bind_keywords
from aicr.core.kube.scheduling import parse_label
from aicr.core.request import Given, Option, Request, bind


class Pool(Request, frozen=True):
    size: Annotated[int, Option("", config=("pool.size", "other.size"), variable="SIZE")] = 1
    labels: Annotated[
        dict[str, str], Option("", "KEY=VALUE", parse_label, config="pool.labels")
    ] = {}


class Grow(Request, frozen=True):
    config_sections = ("pool",)

    wait: Annotated[bool, Option("", aliases=("-w",))] = True
    pool: Pool = Pool()


def config(text):
    document = reader.read(text, "c.yaml")
    keys = [("pool", "size"), ("pool", "labels"), ("pool", "labels", "a"), ("other", "size")]
    return ConfigFile(document.value, document, {key: Place(document, key) for key in keys})


def test_flags_and_keywords_give_the_same_request():
    parser = Parser()
    parser.add_options(Grow)
    typed = bind(Grow, parser.arguments(["-w=no", "--size", "3", "--labels", "a=b"]))
    called = bind_keywords(Grow, {"wait": False, "size": 3, "labels": {"a": "b"}})

    for request in (typed, called):
        assert (request.wait, request.pool.size, request.pool.labels) == (False, 3, {"a": "b"})


@pytest.mark.parametrize(
    ("arguments", "variables", "size", "origin"),
    [
        ({"--size": "4"}, {"SIZE": "3"}, 4, "--size"),
        ({}, {"SIZE": "3"}, 3, "SIZE"),
        ({}, {"SIZE": ""}, 2, "c.yaml:2"),
    ],
)
def test_a_flag_wins_over_a_variable_and_that_over_the_config(arguments, variables, size, origin):
    request = bind(Grow, arguments, config("pool:\n  size: 2"), variables)

    assert (request.pool.size, str(request.at("--size"))) == (size, origin)


def test_a_section_that_the_command_does_not_read_is_left_alone():
    assert bind(Grow, {}, config("other: {size: 2}")).pool.size == 1


def test_every_fault_is_reported_with_its_own_place():
    with pytest.raises(InvalidInputError) as caught:
        bind(Grow, {"--wait": "ture"}, config("pool:\n  labels:\n    a: '-'"), {"SIZE": "-1"})

    assert [str(each.at) for each in caught.value.problems] == ["--wait", "SIZE", "c.yaml:3"]


def test_an_option_that_is_added_later_reaches_its_group():
    request = bind(Grow, {}).with_option("--size", Given("5", Location("elsewhere")))

    assert (request.pool.size, request.pool.at("--size")) == (5, Location("elsewhere"))

"""Following values through templates, down every branch, without running them."""

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

_STRING = r'"(?:[^"\\]|\\.)*"|`[^`]*`|\'(?:[^\'\\]|\\.)*\''
_ACTION = re.compile(
    rf"\{{\{{(?:- )?\s*/\*.*?\*/\s*-?\}}\}}|\{{\{{-?((?:[^\"`'}}]|{_STRING})*+)\}}\}}", re.DOTALL
)
# A keyword needs no space after it: `if.Values.a` is valid.
_TOKEN = re.compile(rf"{_STRING}|:=|[(|=]|[)$.][.\w]*|\d[.\w]*|\w+")
_BLOCKS = frozenset(("if", "with", "range", "define", "block"))
# In a path: a key or index that is only known when the template runs.
ANY = "*"

ValuePath = tuple[str, ...]


class Group(NamedTuple):
    """A pipeline in parentheses, and the fields taken from its result."""

    commands: "Pipeline"
    fields: list[str]


Pipeline = list[list[str | Group]]


class Action(NamedTuple):
    # Empty for one that prints or assigns.
    keyword: str
    variables: list[str]
    declares: bool
    commands: Pipeline
    body: "list[Action]"
    otherwise: "list[Action]"


def parse(text: str) -> list[Action]:
    """Text that is no valid template gives whatever could be made of it."""
    actions = (_TOKEN.findall(each) for each in _ACTION.findall(text))
    return _block(filter(None, actions))[0]


def literal(term: str | Group) -> str | None:
    return term[1:-1] if isinstance(term, str) and term[0] in '"`' else None


def _block(actions: Iterator[list[str]]) -> tuple[list[Action], list[Action]]:
    """Up to its `end`: the body, and the else branch."""
    body: list[Action] = []
    for tokens in actions:
        if tokens[0] == "end":
            break
        if tokens[0] == "else":
            return body, [_action(tokens[1:], actions)] if tokens[1:] else _block(actions)[0]
        body.append(_action(tokens, actions))
    return body, []


def _action(tokens: list[str], following: Iterator[list[str]]) -> Action:
    keyword = tokens.pop(0) if tokens[0] in _BLOCKS else ""
    sign = next((at for at, token in enumerate(tokens[:3]) if token in (":=", "=")), -1)
    commands = _pipeline(iter(tokens[sign + 1 :])).commands
    branches = _block(following) if keyword else ([], [])
    return Action(keyword, tokens[: max(sign, 0)], ":=" in tokens[:3], commands, *branches)


def _pipeline(tokens: Iterator[str]) -> Group:
    commands: Pipeline = [[]]
    for token in tokens:
        if token[0] == ")":
            return Group(commands, token.split(".")[1:])
        if token == "|":
            commands.append([])
        else:
            commands[-1].append(_pipeline(tokens) if token == "(" else token)
    return Group(commands, [])


class Built(NamedTuple):
    """A map or list that is no part of the values, and may hold some."""

    entries: "frozenset[tuple[str, Origins]]"


# All that an expression may stand for.
Origins = frozenset[ValuePath | Built]
_Variables = ChainMap[str, Origins]

_NOTHING: Origins = frozenset()
_DEEPEST_INCLUDE = 12
_TESTS = frozenset(("and", "or", "not", "empty"))
_PROBES = frozenset(("kindIs", "kindOf", "typeIs", "typeIsLike", "typeOf", "eq", "ne", "len"))
_CHOICES = frozenset(("default", "coalesce", "required", "deepCopy", "omit", "pick", "unset"))


def built(entries: Mapping[str, Origins]) -> Origins:
    return frozenset([Built(frozenset(each for each in entries.items() if each[1]))])


def matches(pattern: ValuePath, path: ValuePath) -> bool:
    steps = zip(pattern, path, strict=False)
    return len(pattern) == len(path) and all(step in (key, ANY) for step, key in steps)


def starts_with(pattern: ValuePath, path: ValuePath) -> bool:
    return matches(pattern[: len(path)], path)


class Flow:
    def __init__(
        self, defined: Mapping[str, list[Action]], roots: Iterable[ValuePath] = ()
    ) -> None:
        """`roots` are where the values of charts lie."""
        self._roots = frozenset(roots)
        self.read: set[ValuePath] = set()
        # Printed, or given to something that may look at any part of them.
        self.whole: set[ValuePath] = set()
        # Taken as true or false.
        self.tested: set[ValuePath] = set()
        # Compared, or asked for their type.
        self.probed: set[ValuePath] = set()
        self._defined = defined
        self._included: set[tuple[str, Origins]] = set()
        self._depth = 0

    def follow(self, actions: list[Action], context: Origins) -> None:
        self._run(actions, ChainMap({"$": context, ".": context}))

    def _run(self, actions: list[Action], scope: _Variables) -> None:
        for action in actions:
            if action.keyword == "define":
                continue
            if action.keyword == "block":
                self._pipeline([["include", *action.commands[0]]], scope)
            elif action.keyword:
                self._branches(action, scope.new_child())
            elif action.variables:
                self._assign(action, self._pipeline(action.commands, scope), scope)
            else:
                self._pass_on(self._pipeline(action.commands, scope))

    def _branches(self, action: Action, scope: _Variables) -> None:
        value = self._pipeline(action.commands, scope)
        if action.keyword == "range":
            value = self._step(value, ANY)
            scope.update(dict.fromkeys(action.variables[:-1], _NOTHING))
        else:
            self.tested.update(_paths(value))
        self._assign(action, value, scope)
        self._run(action.body, scope.new_child({} if action.keyword == "if" else {".": value}))
        self._run(action.otherwise, scope.new_child())

    def _assign(self, action: Action, value: Origins, scope: _Variables) -> None:
        for name in action.variables[-1:]:
            if action.declares:
                scope[name] = value
            else:
                holder = next((each for each in scope.maps if name in each), scope)
                holder[name] = holder.get(name, _NOTHING) | value

    def _pipeline(self, commands: Pipeline, scope: _Variables) -> Origins:
        piped: list[Origins] = []
        for first, *terms in filter(None, commands):
            if isinstance(first, str) and first[0].isalpha():
                arguments = [self._term(each, scope) for each in terms] + piped
                texts = [*map(literal, terms), *(None for _ in piped)]
                piped = [self._call(first, arguments, texts) if any(arguments) else _NOTHING]
            else:
                piped = [self._term(first, scope)]
        return piped[0] if piped else _NOTHING

    def _term(self, term: str | Group, scope: _Variables) -> Origins:
        if isinstance(term, Group):
            value, fields = self._pipeline(term.commands, scope), term.fields
        elif term[0] in "$.":
            name, *fields = term.split(".")
            value = scope.get(name or ".", _NOTHING)
        else:
            return _NOTHING
        for field in fields:
            value = value if field in ("", "AsMap") else self._step(value, field)
        return value

    def _step(self, value: Origins, *keys: str | None) -> Origins:
        for key in (each or ANY for each in keys):
            found: set[ValuePath | Built] = set()
            for origin in value:
                if isinstance(origin, Built):
                    entries = origin.entries
                    found.update(
                        *(held for name, held in entries if name == key or ANY in (name, key))
                    )
                else:
                    found.add((*origin, key))
                    self.read.add((*origin, key))
            value = frozenset(found)
        return value

    def _call(self, name: str, arguments: list[Origins], texts: list[str | None]) -> Origins:
        every = _NOTHING.union(*arguments)
        match name:
            case "index" | "get" | "hasKey":
                found = self._step(arguments[0], *texts[1:])
                return _NOTHING if name == "hasKey" else found
            case "dig" if len(arguments) > 2:
                return self._step(arguments[-1], *texts[:-2]) | arguments[-2]
            case "dict":
                entries: dict[str, Origins] = {}
                for key, value in zip(texts[::2], arguments[1::2], strict=False):
                    entries[key or ANY] = entries.get(key or ANY, _NOTHING) | value
                return built(entries)
            case "list" | "tuple":
                return built({ANY: every})
            case "include" | "template" | "tpl":
                self._include(None if name == "tpl" else texts[0], every)
                return _NOTHING
            case "ternary":
                self.tested.update(_paths(arguments[-1]))
                return _NOTHING.union(*arguments[:-1])
        return self._call_plain(name, every)

    def _call_plain(self, name: str, every: Origins) -> Origins:
        if name in _TESTS:
            self.tested.update(_paths(every))
        elif name in _PROBES:
            self.probed.update(_paths(every))
        elif name not in _CHOICES:
            self._pass_on(every)
        keeps = name in _CHOICES or name in ("and", "or", "set") or "merge" in name.lower()
        return every if keeps else _NOTHING

    def _include(self, name: str | None, context: Origins) -> None:
        if name is None or name not in self._defined or self._depth > _DEEPEST_INCLUDE:
            self._pass_on(context)
        elif (name, context) not in self._included:
            self._included.add((name, context))
            self._depth += 1
            self.follow(self._defined[name], context)
            self._depth -= 1

    def _pass_on(self, value: Origins) -> None:
        for origin in value:
            if not isinstance(origin, Built):
                self.whole.add(origin)
            elif values := dict(origin.entries).get("Values"):
                # A chart's own context goes to templates that are followed in their own right.
                self.whole.update(set(_paths(values)) - self._roots)
            else:
                self._pass_on(_NOTHING.union(*(held for _, held in origin.entries)))


def _paths(value: Origins) -> Iterable[ValuePath]:
    return (each for each in value if not isinstance(each, Built))

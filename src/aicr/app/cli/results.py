"""Where a command's result goes, and in which format."""

from pathlib import Path
from typing import Annotated, Any

from aicr.clients.inputs import STANDARD_STREAM, refuse_scheme
from aicr.clients.kube.connection import CONFIG_MAP, Connection
from aicr.clients.outputs import check_destination, write_result
from aicr.core.documents.writer import to_json, to_yaml
from aicr.core.errors import InvalidInputError, Location
from aicr.core.request import Option, Request
from aicr.core.text import field_table


def output_option(config: str = "") -> Option:
    summary = "a file, or cm://NAMESPACE/NAME; default: standard output"
    return Option(summary, "FILE", aliases=("-o",), config=config, is_path=True)


def format_option(
    default: str, *others: str, aliases: tuple[str, ...] = ("-t",), config: str = ""
) -> Option:
    summary = f"{default} (default), {', '.join(others)}"
    return Option(summary, "FORMAT", choices=(default, *others), aliases=aliases, config=config)


Output = Annotated[str, output_option()]
Report = Annotated[str | None, Option("write an HTML report there as well", "FILE.html")]


class TableResult(Request, frozen=True):
    """For a result that people read as a table, and programs as YAML or JSON."""

    output: Output = STANDARD_STREAM
    format: Annotated[str, format_option("table", "yaml", "json")] = ""

    def check(self) -> str:
        """Returns the format."""
        return checked_format(self.output, self.format, "table")

    def write(self, table: str, document: Any, connection: Connection, *, component: str) -> None:
        text = table if (style := self.check()) == "table" else formatted(document, style)
        write_result(self.output, text, connection, component=component, style=style)


def format_for(output: str, chosen: str, default: str = "yaml") -> str:
    return chosen or ("json" if output.lower().endswith(".json") else default)


def checked_format(output: str, chosen: str, default: str) -> str:
    """Call it before slow work, whose result would otherwise be lost."""
    check_destination(output)
    is_stored = output.startswith(CONFIG_MAP)
    if is_stored and chosen == "table":
        message, hint = "a table cannot be stored in a ConfigMap", "use yaml or json"
        raise InvalidInputError(
            message, at=Location("--format"), hint=hint, code="conflicting-options"
        )
    return format_for(output, chosen, "yaml" if is_stored else default)


def formatted(value: Any, name: str) -> str:
    return {"table": field_table, "json": to_json}.get(name, to_yaml)(value)


def check_report(name: str | None, *other_files: str) -> None:
    """`other_files` are those that the command reads or writes."""
    if name is None:
        return
    at, hint = Location("--report"), "give a path such as report.html"
    if name in ("", STANDARD_STREAM):
        raise InvalidInputError("the report needs a file", at=at, hint=hint, code="empty-value")
    refuse_scheme(name)
    if any(other and Path(other).resolve() == Path(name).resolve() for other in other_files):
        message = f"{name} is given to another flag too"
        raise InvalidInputError(message, at=at, hint=hint, code="conflicting-options")
    check_destination(name)

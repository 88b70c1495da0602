"""From options to the files of a bundle."""

from typing import NamedTuple

from msgspec.structs import replace

from aicr.bundles import checksums, records, verify
from aicr.bundles.deployers import DEPLOYERS, choosing
from aicr.bundles.deployers.deployer import Deployer, DeployerOptions
from aicr.bundles.deployers.shared import vendored
from aicr.bundles.records import HOLDS_CREDENTIALS
from aicr.bundles.request import BundleOptions, ChartOptions
from aicr.bundles.stack import credentials
from aicr.bundles.stack.build import build_stack
from aicr.bundles.stack.model import Stack
from aicr.bundles.stack.settings import Settings
from aicr.clients.kube.connection import Connection
from aicr.clients.oci.references import Destination
from aicr.core.documents.tree import Tree
from aicr.core.documents.writer import to_yaml
from aicr.core.errors import Problem
from aicr.core.progress import Progress
from aicr.recipe.catalog.catalog import Catalog
from aicr.recipe.catalog.loading import REGISTRY_FILE
from aicr.recipe.catalog.source import canonical
from aicr.recipe.model import Recipe, Resolved


class Bundle(NamedTuple):
    stack: Stack
    files: dict[str, bytes]


class Inputs(NamedTuple):
    """All that a bundle is made from, checked."""

    catalog: Catalog
    resolved: Resolved
    settings: Settings
    deployer: Deployer
    deployer_options: DeployerOptions
    options: BundleOptions
    # None for a folder.
    destination: Destination | None = None


def bundle_inputs(
    catalog: Catalog,
    resolved: Resolved,
    options: BundleOptions,
    connection: Connection = Connection(),  # noqa: B008
    destination: Destination | None = None,
) -> Inputs:
    deployer, warnings = DEPLOYERS[options.stack.deployer], list[Problem]()
    settings = options.stack.settings.with_files_read(connection, warnings)
    own = choosing.options_for(deployer, options.stack.deployer_options, settings, warnings)
    own = own.for_destination(destination, options.transport.plain_http)
    resolved = resolved._replace(warnings=(*catalog.warnings, *resolved.warnings, *warnings))
    return Inputs(catalog, resolved, settings, deployer, own, options, destination)


def make_bundle(
    inputs: Inputs, *, is_attested: bool = False, progress: Progress | None = None
) -> Bundle:
    """The command line, the server and Python all come here."""
    catalog, resolved, settings, deployer, deployer_options, options, destination = inputs
    stack, recipe = build_stack(catalog, resolved, settings)
    credentials.refuse_secret_queries(stack, recipe, resolved.provenance)
    if held := list(credentials.found_in(stack, catalog)):
        repository = choosing.repository_of(deployer_options)
        if destination or (repository and repository.is_oci):
            credentials.refuse(held, "a registry")
        elif deployer.controller:
            credentials.refuse(held, "Git")
        stack = credentials.scrubbed_stack(stack)
    provenance = None
    if options.supply.needs_charts:
        stack, provenance = _vendored_or_mirrored(stack, inputs, progress)
    portable = replace(stack, warnings=tuple(map(_portable, stack.warnings)))
    rendered = choosing.render(deployer, portable, deployer_options)
    if provenance is not None:
        rendered.files[records.PROVENANCE_FILE] = to_yaml(provenance)
    stack = replace(stack, warnings=(*stack.warnings, *rendered.warnings))
    recipe_text = to_yaml(credentials.masked_recipe(recipe, catalog).to_document())
    info = records.bundle_info(
        stack,
        rendered,
        settings,
        deployer_options,
        deployer=deployer.name,
        recipe=(recipe_text, recipe.metadata.version),
        is_attested=is_attested,
    )
    privateness = {HOLDS_CREDENTIALS: True} if held else {}
    texts = verify.protected(rendered.files) | {
        records.RECIPE_FILE: recipe_text,
        records.INFO_FILE: to_yaml(info),
        records.STACK_FILE: to_yaml(records.stack_record(stack, rendered) | privateness),
    }
    files = {path: text.encode() for path, text in texts.items()} | _data_files(catalog, recipe)
    files |= vendored.files(stack, rendered.vendored)
    digests = {path: checksums.digest(data) for path, data in files.items()}
    files[checksums.FILE] = checksums.render(digests).encode()
    return Bundle(stack, files)


def _portable(warning: Problem) -> Problem:
    """The same input gives the same bundle, wherever its files lie."""
    return warning._replace(at=None) if warning.at and warning.at.source[:2] != "--" else warning


def _vendored_or_mirrored(
    stack: Stack, inputs: Inputs, progress: Progress | None
) -> tuple[Stack, Tree | None]:
    """The stack as it is to be written, and the provenance of its charts if it carries them."""
    # HTTP, TLS and Helm's output take as long to import as a plain bundle takes to make.
    from aicr.bundles.locations import chart_store  # noqa: PLC0415
    from aicr.bundles.mirror.redirect import mirrored  # noqa: PLC0415
    from aicr.bundles.vendoring import vendor  # noqa: PLC0415

    supply, provenance = inputs.options.supply, None
    charts = ChartOptions(supply.charts)
    store = chart_store(charts, inputs.options.transport, str(inputs.destination or ""))
    if supply.vendor_charts:
        stack, provenance = vendor(stack, store, progress, catalog=inputs.catalog)
    if supply.registry_mirror:
        stack = mirrored(stack, supply.registry_mirror, store)
    return stack, provenance


def _data_files(catalog: Catalog, recipe: Recipe) -> dict[str, bytes]:
    """The external files that were used, so that the bundle can be made again from itself."""
    used = recipe.metadata.external_files
    if catalog.external is None or not used:
        return {}
    return {
        f"data/{canonical(path)}": credentials.masked_file(path, data, recipe, catalog)
        for path in (*used, REGISTRY_FILE)
        if (data := catalog.external.read(path)) is not None
    }

"""The OpenAPI document, from the tables of routes and parameters and from the models."""

import http

import msgspec

from aicr import __version__
from aicr.app.server import routes
from aicr.app.server.messages import STATUSES
from aicr.app.server.recipes import QueryRequest, RecipeRequest
from aicr.app.server.routes import LONGEST_VALUE, MOST_PARAMETERS, Parameter
from aicr.core.documents.tree import Tree
from aicr.core.request import LARGEST_COUNT
from aicr.recipe.model import Recipe

_SCHEMAS = "#/components/schemas/"
_JSON = "application/json"
_TEXT: Tree = {"type": "string"}
_VALUE = _TEXT | {"maxLength": LONGEST_VALUE}
_KINDS: dict[str, Tree] = {
    "text": _VALUE,
    "list": {"type": "array", "maxItems": MOST_PARAMETERS, "items": _VALUE},
    "count": {"type": "integer", "minimum": 0, "maximum": LARGEST_COUNT},
    "switch": {"type": "boolean"},
}
_HEADERS = {
    "X-Request-Id": "The request's own, if it had a plain one",
    "X-API-Version": "v1",
    "X-RateLimit-Limit": "Requests a second; absent if there is no limit",
    "X-RateLimit-Remaining": "Requests that may follow at once",
    "X-RateLimit-Reset": "When the next one is allowed, in seconds since 1970",
    "X-Aicr-Warning-Count": "The number of warnings; absent if there is none",
    "X-Aicr-Warnings": "A JSON array of as many of them as fit, each a Problem",
}
_BUNDLE_HEADERS = {
    "X-Bundle-Files": "The number of files",
    "X-Bundle-Size": "Their bytes, unpacked",
    "X-Bundle-Duration": "Such as 0.012s",
}
_EXAMPLES = {
    "service": "eks",
    "accelerator": "h100",
    "intent": "training",
    "os": "ubuntu",
    "selector": "deploymentOrder",
}
_CRITERIA = {"criteria": {"service": "eks", "accelerator": "h100", "intent": "inference"}}
_COMPONENT = {
    "name": "app",
    "namespace": "app",
    "source": "https://charts.example.com",
    "version": "1.0.0",
}
_BODIES: dict[str, tuple[str, Tree]] = {
    routes.RECIPE: ("RecipeRequest", _CRITERIA),
    routes.QUERY: ("QueryRequest", _CRITERIA | {"selector": "deploymentOrder"}),
    routes.BUNDLES: ("Recipe", {"kind": "RecipeResult", "componentRefs": [_COMPONENT]}),
}


def _ref(name: str) -> Tree:
    return {"$ref": _SCHEMAS + name}


def _object(optional: Tree, **required: Tree) -> Tree:
    return {"type": "object", "properties": required | optional, "required": list(required)}


_PROBE = _object({}, status=_TEXT, timestamp={"type": "string", "format": "date-time"})
_RESULTS: dict[str, tuple[str, Tree]] = {
    "/": (_JSON, _object({}, service=_TEXT, version=_TEXT, routes={"type": "array"})),
    "/health": (_JSON, _PROBE),
    "/ready": (_JSON, _PROBE),
    "/metrics": ("text/plain", _TEXT),
    "/openapi.json": (_JSON, {"type": "object"}),
    routes.RECIPE: (_JSON, _ref("Recipe")),
    routes.QUERY: (_JSON, {}),
    routes.BUNDLES: ("application/zip", {"type": "string", "format": "binary"}),
}
_DETAILS = _object(
    {
        "problems": {"type": "array", "items": _ref("Problem")},
        "uncovered": {"type": "array", "items": {"type": "object"}},
        "strictDimensions": {"type": "array", "items": {"type": "object"}},
        "requested": _TEXT,
        "allowed": {"type": "array", "items": _TEXT},
    }
)
_ERRORS = {
    "Problem": _object({"code": _TEXT, "at": _TEXT, "hint": _TEXT}, message=_TEXT),
    "Error": _object(
        {"details": _DETAILS},
        code={"type": "string", "enum": list(STATUSES)},
        message=_TEXT,
        requestId=_TEXT,
        timestamp={"type": "string", "format": "date-time"},
        retryable={"type": "boolean"},
    ),
}


def document(*, has_token: bool) -> Tree:
    models = (Recipe, RecipeRequest, QueryRequest)
    _, schemas = msgspec.json.schema_components(models, ref_template=_SCHEMAS + "{name}")
    bearer = {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "aicrd", "version": __version__},
        "paths": {
            path: {method.lower(): _operation(path, method, has_token) for method in route.methods}
            for path, route in routes.ROUTES.items()
        },
        "components": {"schemas": schemas | _ERRORS} | (bearer if has_token else {}),
    }


def _operation(path: str, method: str, has_token: bool) -> Tree:
    route, needs_token = routes.ROUTES[path], has_token and path not in routes.PROBES
    name = path.rpartition("/")[2].partition(".")[0] or "index"
    operation: Tree = {
        "operationId": method.lower() + name.title(),
        "summary": route.summary,
        "parameters": [_parameter(each) for each in route.methods[method]],
        "responses": {
            str(status): _response(path, method, status)
            for status in sorted({200, *_failures(path, method), *[401] * needs_token})
        },
    }
    if needs_token:
        operation["security"] = [{"token": []}]
    if method == "POST":
        model, example = _BODIES[path]
        content = {"schema": _ref(model), "example": example}
        operation["requestBody"] = {
            "required": True,
            "content": dict.fromkeys(routes.BODY_TYPES, content),
        }
    return operation


def _failures(path: str, method: str) -> list[int]:
    own = {"/ready": [503], routes.QUERY: [404], routes.BUNDLES: [404, 409, 503]}.get(path, [])
    shared = [400, 414, 429, 431, 500, 504] if path.startswith("/v1/") else []
    return own + shared + [413] * (method == "POST")


def _parameter(parameter: Parameter) -> Tree:
    choices = {"enum": list(parameter.choices)} if parameter.choices else {}
    return {
        "name": parameter.name,
        "in": "query",
        "description": parameter.summary,
        "required": parameter.is_required,
        "schema": _KINDS[parameter.shape] | choices,
        **({"example": _EXAMPLES[parameter.name]} if parameter.name in _EXAMPLES else {}),
    }


def _response(path: str, method: str, status: int) -> Tree:
    media_type, schema = _RESULTS[path] if status == 200 else (_JSON, _ref("Error"))
    headers = {"Retry-After": "Seconds to wait"} if status == 429 else {}
    if status == 200 and path.startswith("/v1/"):
        headers = _HEADERS | (_BUNDLE_HEADERS if path == routes.BUNDLES else {})
    # Granian itself refuses an overlong URL or head.
    is_empty = method == "HEAD" or status in (414, 431)
    return {
        "description": http.HTTPStatus(status).phrase,
        "headers": {name: {"description": text, "schema": _TEXT} for name, text in headers.items()},
        **({} if is_empty else {"content": {media_type: {"schema": schema}}}),
    }

"""inference-gateway: the Gateway runs, and takes a route with weights and a header match."""

from collections.abc import Iterator

from aicr.cluster.validate import health, workloads
from aicr.cluster.validate.model import Context, FailedError, UndecidedError, check
from aicr.incluster.api import Object
from aicr.incluster.workloads import dig, full_name, name_of

_GATEWAY_API = "gateway.networking.k8s.io/v1"
_POOL_APIS = ("inference.networking.k8s.io/v1", "inference.networking.x-k8s.io/v1alpha2")
_GATEWAY = "inference-gateway"
_WEIGHTS = {"stable": 90, "canary": 10}
_PORT = 8000
# external-dns publishes the hostnames of routes, but for those that name another controller.
_UNPUBLISHED = {"external-dns.alpha.kubernetes.io/controller": "none"}


@check("inference-gateway", minutes=5, requirement="ai_inference")
def inference_gateway(context: Context) -> str:
    """The gateway runs, and accepts a route with weights and a header match."""
    namespace = context.component("agentgateway", "kgateway").namespace
    context.until(lambda: _faults(context, namespace))
    gateway = _gateway(context, namespace)
    route = _create_route(context, gateway)
    context.until(lambda: _route_faults(context.refresh(route)))
    target = f"Gateway {full_name(gateway)}"
    context.note(f"GatewayClass {gateway['spec']['gatewayClassName']} is Accepted")
    context.note(f"{target} is Programmed, and its Deployment is ready")
    context.note(f"InferencePool is served in {_pool_api(context)}")
    context.note(f"HTTPRoute {full_name(route)} for {route['spec']['hostnames'][0]} is Accepted")
    return f"{target} is Programmed, and accepted a route with weights and a header match"


def _gateway(context: Context, namespace: str) -> Object:
    for each in context.objects(_GATEWAY_API, "Gateway", namespace):
        if name_of(each) == _GATEWAY:
            return each
    raise FailedError(f"there is no Gateway {namespace}/{_GATEWAY}")


def _pool_api(context: Context) -> str:
    return next((api for api in _POOL_APIS if context.cluster.resource(api, "InferencePool")), "")


def _faults(context: Context, namespace: str) -> Iterator[str]:
    gateway = _gateway(context, namespace)
    name = gateway["spec"]["gatewayClassName"]
    classes = {name_of(c): c for c in context.objects(_GATEWAY_API, "GatewayClass")}
    if name in classes:
        yield from health.condition(classes[name], "Accepted")
    else:
        yield f"there is no GatewayClass {name}"
    yield from health.condition(gateway, "Programmed")
    # Both controllers name the data plane after its Gateway.
    yield from health.named_workload(context.cluster, "Deployment", namespace, _GATEWAY)
    if not _pool_api(context):
        yield f"the cluster does not serve InferencePool in {' or '.join(_POOL_APIS)}"


def _open_listener(context: Context, gateway: Object) -> tuple[Object, str]:
    """A listener that admits a test route, and the namespace for that route.

    On a listener for one exact hostname, any route would be in the way of real requests.
    """
    for listener in gateway["spec"]["listeners"]:
        kinds = [each["kind"] for each in dig(listener, "allowedRoutes", "kinds") or ()]
        if listener["protocol"] not in ("HTTP", "HTTPS") or (kinds and "HTTPRoute" not in kinds):
            continue
        if not (listener.get("hostname") or "*.").startswith("*."):
            continue
        home = gateway["metadata"]["namespace"]
        allowed = dig(listener, "allowedRoutes", "namespaces") or {}
        if allowed.get("from") != "Selector":
            return listener, context.namespace if allowed.get("from") == "All" else home
        if namespace := workloads.namespace_matching(context, allowed.get("selector") or {}, home):
            return listener, namespace
    raise UndecidedError(
        f"could not tell: no listener of Gateway {full_name(gateway)} admits an HTTPRoute "
        "with a hostname of its own"
    )


def _create_route(context: Context, gateway: Object) -> Object:
    """Its Services have no selector, so nothing is behind them."""
    listener, namespace = _open_listener(context, gateway)
    domain = (listener.get("hostname") or "*.invalid").removeprefix("*")
    place, backends = {"namespace": namespace}, []
    for role, weight in _WEIGHTS.items():
        name = context.scratch.name(f"aicr-{role}")
        context.create("v1", "Service", name, place, spec={"ports": [{"port": _PORT}]})
        backends.append({"name": name, "port": _PORT, "weight": weight})
    parent = {key: gateway["metadata"][key] for key in ("namespace", "name")}
    header = {"type": "Exact", "name": "OpenAI-Project", "value": context.scratch.run_id}
    spec = {
        "parentRefs": [parent | {"sectionName": listener["name"]}],
        "hostnames": [context.scratch.name("aicr") + domain],
        "rules": [{"matches": [{"headers": [header]}], "backendRefs": backends}],
    }
    name, metadata = context.scratch.name("aicr-route"), {"annotations": _UNPUBLISHED, **place}
    return context.create(_GATEWAY_API, "HTTPRoute", name, metadata, spec=spec)


def _route_faults(route: Object) -> Iterator[str]:
    parents = dig(route, "status", "parents") or ()
    verdicts = [each for each in parents if dig(each, "parentRef", "name") == _GATEWAY]
    if not verdicts:
        yield f"the controller of Gateway {_GATEWAY} has not seen HTTPRoute {full_name(route)}"
    for verdict in verdicts:
        yield from health.condition(route, "Accepted", within=verdict)
        yield from health.condition(route, "ResolvedRefs", within=verdict)

import base64
import re

import pytest

from support.checking import manifest, node, snapshot_of, workload

RULE = "missing-service"
PROVIDES = {"providesServices": [{"name": "db"}, {"name": "agent", "createdWhen": "agent.enabled"}]}


def service(name, **spec):
    return manifest("v1", "Service", name, spec={"ports": [{"port": 80}], **spec})


def calling(*arguments, env=()):
    container = {"name": "main", "image": "redis:7", "args": arguments, "env": env}
    return workload("Deployment", "app", pod={"containers": [container]})


def add_caller(checking, url, **given):
    files = {"values.yaml": {"store": {"url": url}}}
    checking.component("app", calling("--store={{ .Values.store.url }}"), files=files, **given)


def add_provider(checking):
    files = {"values.yaml": {"agent": {"enabled": True}}}
    checking.component("store", service("db"), files=files, entry=PROVIDES)


def cluster_with(*services):
    items = [({"kind": "Service", "namespace": ns, "name": name}, {}) for ns, name in services]
    document = snapshot_of([node("a")], objects=items)
    (objects,) = (e for e in document["measurements"][0]["subtypes"] if e["subtype"] == "objects")
    objects["data"]["recorded-kinds"] = "Service"
    return document


def severities(findings):
    return [each["severity"] for each in findings]


@pytest.mark.parametrize(
    "url",
    [
        "http://db.store.svc.cluster.local:80/api",
        "db.store.svc",
        "db-0.db.store.svc.corp.example.",
        "postgres://user@db.store/app",
        "db.store:80",
    ],
)
def test_leaving_a_component_out_names_the_value_that_calls_it(checking, url):
    add_provider(checking)
    add_caller(checking, url)
    checking.bundle()
    assert checking.findings(RULE) == []

    checking.bundle("--set=store:enabled=false")

    (found,) = checking.findings(RULE)
    assert (found["severity"], found["object"]) == ("error", "Deployment/app/app")
    assert "app:store.url" in found["fix"]
    assert "store/db" in found["message"]


def test_a_snapshot_settles_a_service_that_the_bundle_does_not_make(checking):
    add_caller(checking, "http://loki.logs.svc:3100")
    checking.bundle()

    assert severities(checking.findings(RULE)) == ["warning"]
    assert severities(checking.findings(RULE, snapshot=cluster_with(("other", "loki")))) == [
        "error"
    ]
    assert checking.findings(RULE, snapshot=cluster_with(("logs", "loki"))) == []


def test_the_cluster_may_supply_the_service_of_a_component_that_is_left_out(checking):
    add_provider(checking)
    add_caller(checking, "db.store.svc")
    checking.bundle("--set=store:enabled=false")

    assert checking.findings(RULE, snapshot=cluster_with(("store", "db"))) == []


def test_advice_to_leave_a_component_out_names_the_values_that_call_it(checking):
    add_provider(checking)
    add_caller(checking, "db.store.svc")
    checking.bundle()

    (found,) = checking.findings("foreign-object", snapshot=cluster_with(("store", "db")))

    assert "store:enabled=false" in found["fix"]
    assert "app:store.url" in found["fix"]


def test_a_service_that_an_operator_creates_follows_its_switch(checking):
    add_provider(checking)
    add_caller(checking, "agent.store.svc:5555")
    checking.bundle()
    assert checking.findings(RULE) == []

    checking.bundle("--set=store:agent.enabled=false")

    (found,) = checking.findings(RULE, snapshot=cluster_with(("store", "agent")))
    assert (found["severity"], "store:agent.enabled=true" in found["fix"]) == ("error", True)


@pytest.mark.parametrize("url", ["http://db:80", "db:80", "http://db.store:8080", "db.old.svc"])
def test_the_wrong_namespace_or_port_is_an_error_at_the_line_of_the_value(checking, url):
    add_provider(checking)
    add_caller(checking, "", values={"store": {"url": url}})
    checking.bundle()

    assert severities(checking.findings(RULE)) == ["error"]
    assert "values.yaml:" in checking.run().out


def test_of_several_defaults_only_the_one_in_use_is_named(checking):
    url = "http://gone.logs.svc"
    defaults = {"global": {"url": url}, "url": url, "off": {"targets": [url]}}
    template = calling("{{ .Values.global.url | default .Values.url }}")
    checking.component("app", template, files={"values.yaml": defaults})
    checking.bundle()

    (found,) = checking.findings(RULE)

    assert re.findall(r"app:\S+", found["fix"]) == ["app:global.url"]


def test_a_chart_that_lists_its_own_disabled_part_in_a_config_file_is_info(checking):
    sources = manifest("v1", "ConfigMap", "sources", data={"a": "url: http://alerts.app:9093"})
    checking.component("app", sources)
    checking.bundle()

    assert severities(checking.findings(RULE, snapshot=cluster_with())) == ["info"]


def test_a_bare_name_is_only_a_warning_since_the_nodes_may_resolve_it(checking):
    add_caller(checking, "http://intranet:8080")
    checking.bundle()

    assert severities(checking.findings(RULE, snapshot=cluster_with())) == ["warning"]


def test_files_secrets_custom_resources_and_webhooks_are_read(checking):
    hidden = base64.b64encode(b"amqp://me:hunter2@b.x.svc/").decode()
    webhook = {"name": "w", "clientConfig": {"service": {"name": "d", "namespace": "x"}}}
    api = "admissionregistration.k8s.io/v1"
    checking.component(
        "app",
        manifest("v1", "ConfigMap", "a", data={"a.ini": "[main]\nurl = a.x.svc:1\n"}),
        manifest("v1", "Secret", "b", data={"url": hidden}),
        manifest("example.com/v1", "Sink", "sink", spec={"to": [{"host": "c.x.svc"}]}),
        manifest(api, "ValidatingWebhookConfiguration", "d", webhooks=[webhook]),
    )
    checking.bundle()

    kinds = [each["object"].partition("/")[0] for each in checking.findings(RULE)]

    assert sorted(kinds) == ["ConfigMap", "Secret", "Sink", "ValidatingWebhookConfiguration"]
    assert "hunter2" not in checking.run().out


def test_what_only_looks_like_an_in_cluster_address_passes(checking):
    arguments = [
        "https://kubernetes.default.svc",
        "http://localhost:8080 http://127.0.0.1:1 http://[::1]:1 --listen=0.0.0.0:80 :9090",
        "https://example.com https://a.b.svc.example.com/x s3://bucket/key unix:///run/a.sock",
        "--image=redis:7 --start=12:30 --user=app:1000 registry.example.com/db:5",
        "web.$(NAMESPACE).svc http://web-$(INDEX):80 http://web.${ZONE} *.app.svc",
        "--no-proxy=a.b.svc --http-proxy=http://squid:3128",
        "http://headless:7000 http://maria-primary.app.svc:3306",
    ]
    env = [
        {"name": "HTTPS_PROXY", "value": "http://proxy:3128"},
        {"name": "NO_PROXY", "value": ".svc,gone.app.svc"},
    ]
    checking.component(
        "app",
        calling(*arguments, env=env),
        service("headless", clusterIP="None"),
        manifest("v1", "ConfigMap", "c", data={"c": "a: 1\n# url: http://gone.app.svc\n"}),
        manifest("example.com/v1", "MariaDB", "maria", spec={"dnsNames": ["gone.app.svc"]}),
        values={"all": [*arguments, *env]},
    )
    checking.bundle()

    assert checking.findings(RULE, snapshot=cluster_with()) == []

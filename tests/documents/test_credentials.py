import pytest

from aicr.core.documents.credentials import redacted
from aicr.core.documents.secrets import literal_credentials, masked, scrubbed

HUSH = "hush0123456789hush0123456789hush01"
URLS = [
    f"http://me:{HUSH}@proxy:3128",
    f"postgres://me:a/{HUSH}@db/app",
    f"redis://:{HUSH}@cache",
    f"https://{HUSH}@github.com/a/b.git",
    f"https://hooks.slack.com/services/T0/B0/{HUSH}",
    f"https://discord.com/api/webhooks/1/{HUSH}",
    f"https://acme.webhook.office.com/webhookb2/{HUSH}",
    f"https://chat.googleapis.com/v1/spaces/A/messages?key={HUSH}&token={HUSH}",
    f"https://a.logic.azure.com/workflows/a?api-version=1&sig={HUSH}",
    f"https://api.telegram.org/bot1:{HUSH}/sendMessage",
    f"https://chat.example.com/hooks/{HUSH}",
    f"https://bucket.example.com/a?X-Amz-Signature={HUSH}",
]
BY_FORM = [
    *URLS,
    f"nvapi-{HUSH}",
    f"hf_{HUSH}",
    f"Bearer {HUSH}",
    f"--db-password={HUSH}",
    f"Server=db;Password={HUSH};Pooling=true",
    f'{{"auth_token": "{HUSH}"}}',
    f'[{{"name":"NGC_API_KEY","value":"{HUSH}"}}]',
    f"-----BEGIN EC PRIVATE KEY-----\n{HUSH}\n-----END EC PRIVATE KEY-----",
]
BY_KEY = [
    {"grafana": {"adminPassword": HUSH}},
    {"env": {"GF_SECURITY_ADMIN_PASSWORD": HUSH}},
    {"env": [{"name": "AWS_SECRET_ACCESS_KEY", "value": HUSH}]},
    {"args": ["--token", HUSH]},
    {"global": {"slack_api_url": f"https://relay.example.com/{HUSH}"}},
    {"pagerduty_configs": [{"routing_key": HUSH}]},
    {"authorization": {"credentials": HUSH}},
    {"headers": {"Authorization": f"Basic {HUSH}"}},
    {"auth.generic_oauth": {"client_secret": HUSH}},
    {"clientSecret": f"{HUSH}+Q=="},
    {"password": {"value": HUSH}},
    {"stringConfig": f"global:\n  smtp_auth_password: '{HUSH}'\n"},
    {"conf": f"[db]\npassword = {HUSH}\n"},
]
HARMLESS = [
    {"admin": {"existingSecret": "grafana-admin", "passwordKey": "admin-password"}},
    {"imagePullSecrets": ["ngc-secret", {"name": "ngc"}], "authSecret": "ngc-api-secret"},
    {"secretKeyRef": {"name": "db", "key": "password"}, "secretKey": "token"},
    {"secretKeys": {"adminPassword": "postgres-password"}},
    {"secrets": {"encryptionKey": "mongodb-encryption-key"}},
    {"automountServiceAccountToken": True, "usePassword": "yes", "token": False, "password": ""},
    {"bearerTokenFile": "/var/run/token", "token": "/var/run/secrets/a/token", "tokenTTL": 60},
    {"password": "$__file{/etc/secrets/a}", "token": "${TOKEN}", "apiKey": "{{ .Values.a }}"},
    {"dsn": "postgres://me:$(DB_PASSWORD)@db/app", "args": ["--token-file=/a", "--token", "-v"]},
    {"image": "oci://example.com:5000/a@sha256:00", "repo": "ssh://git@example.com/a?ref=v1"},
    {"url": "https://example.com:8443/@a/b", "webhookUrl": "http://relay.monitoring.svc/alert"},
    {"maxTokens": 10, "eos_token": "END", "tolerations": [{"key": "gpu", "value": "true"}]},
    {"sshd": "PasswordAuthentication no\n", "env": [{"name": "TOKEN_PATH", "value": "a"}]},
]


@pytest.mark.parametrize("text", BY_FORM)
def test_a_message_loses_the_credential_and_keeps_the_rest(text):
    shown = redacted(f"cannot use '{text}': refused")

    assert HUSH not in shown
    assert shown.startswith("cannot use '")
    assert shown.endswith(": refused")
    assert redacted(shown) == shown


@pytest.mark.parametrize("values", [*({"a": text} for text in BY_FORM), *BY_KEY])
def test_a_credential_is_found_and_masked(values):
    assert len(list(literal_credentials(values))) == 1
    assert HUSH not in str(masked((), values))


@pytest.mark.parametrize("values", HARMLESS)
def test_a_name_a_switch_or_a_reference_is_no_credential(values):
    assert list(literal_credentials(values)) == []


@pytest.mark.parametrize(
    "message",
    [
        "--set app:token: the value is empty",
        "put it in a Secret, and name that in app:admin.existingSecret",
        "cannot reach https://example.com:8443/charts/index.yaml?ref=v1: 403",
        "give --set app:tls.secretName=NAME",
    ],
)
def test_an_ordinary_message_is_unchanged(message):
    assert redacted(message) == message


def test_a_password_is_masked_apart_from_its_url():
    assert "hunter" not in scrubbed("bad login hunter/two", {"proxy": "http://me:hunter%2Ftwo@a"})

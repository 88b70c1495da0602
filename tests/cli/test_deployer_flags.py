import pytest

OTHERS = "not-for-this-deployer"
ARGO = ("--deployer=argocd", "--argocd-sync-retry-limit=1")


@pytest.mark.parametrize(
    ("flags", "code", "naming"),
    [
        (("--repo=https://example.com/a.git",), OTHERS, "flux, argocd, argocd-helm, fleet"),
        (("-d=flux", "--app-name=a"), OTHERS, ["flux", "--app-name"]),
        (("-d=fleet", "--terraform-child-module"), OTHERS, ["fleet", "--terraform-child-module"]),
        (("-d=argocd", "--dynamic=app:a"), OTHERS, ["argocd", "--dynamic"]),
        (("--set=deployer:project=a",), OTHERS, "--argocd-project"),
        (("-d=argocd", "--set=deployer:projct=a"), "unknown-deployer-setting", "'project'"),
        (
            ("-d=argocd", "--set=deployer:project=a", "--argocd-project=b"),
            "conflicting-options",
            "--argocd-project",
        ),
        (
            ("-d=argocd", "--argocd-sync-retry-backoff-factor=2"),
            "unused-option",
            "--argocd-sync-retry-limit",
        ),
        ((*ARGO, "--argocd-sync-retry-backoff-factor=0"), "invalid-count", "-backoff-factor"),
        (
            (
                *ARGO,
                "--argocd-sync-retry-backoff-duration=1m",
                "--argocd-sync-retry-backoff-max-duration=5s",
            ),
            "invalid-value",
            "-backoff-max-duration",
        ),
        (("-d=flux", "--repo=https://me:secret@example.com/a"), "invalid-repository", "--repo"),
        (
            ("-d=flux", "--repo=https://example.com/a?private_token=t"),
            "invalid-repository",
            "--repo",
        ),
        (("-d=flux", "--repo-path=../a"), "invalid-repo-path", "--repo-path"),
        (("-d=flux", "--repo-revision=a b"), "invalid-value", "--repo-revision"),
        (("-d=fleet", "--fleet-mode=other"), "unknown-choice", "gitrepo, helmop"),
    ],
)
def test_a_flag_that_cannot_be_honoured_is_refused(data, flags, code, naming):
    data.try_bundle(*flags).fails_with(code, naming=naming)


@pytest.mark.parametrize("deployer", ["flux", "fleet"])
def test_a_controller_is_never_given_an_empty_required_value(data, deployer):
    data.app(requiredValues=["zone"])
    flags = (f"-d={deployer}", "--dynamic=app:zone")

    data.try_bundle(*flags).fails_with("required-value", naming="--set app:zone=")
    assert "warning" not in data.bundle(*flags, "--set=app:zone=a").notes


def test_only_the_helm_deployer_takes_a_secret_at_install_time(data):
    data.app(installTimeSecretPaths=["token"])

    data.try_bundle("--dynamic=app:token", "-d=flux").fails_with(
        "credential-published", naming="app:token"
    )
    data.try_bundle("--dynamic=app:token", "-d=terraform").fails_with(
        "secret-would-be-stored", naming="terraform"
    )
    assert data.try_bundle("--dynamic=app:token").code == 0

import pytest

ARGO = ("--deployer=argocd", "--argocd-sync-retry-limit=1")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--repo=https://example.com/a.git",), "those that can: flux, argocd, argocd-helm, fleet"),
        (("-d=flux", "--app-name=a"), "the flux deployer cannot honour --app-name"),
        (("-d=fleet", "--terraform-child-module"), "those that can: terraform"),
        (("-d=argocd", "--dynamic=app:a"), "the argocd deployer cannot honour --dynamic"),
        (("--set=deployer:project=a",), "cannot honour --argocd-project"),
        (("-d=argocd", "--set=deployer:projct=a"), "did you mean 'project'?"),
        (("-d=argocd", "--set=deployer:project=a", "--argocd-project=b"), "are one setting"),
        (("-d=argocd", "--argocd-sync-retry-backoff-factor=2"), "needs --argocd-sync-retry-limit"),
        ((*ARGO, "--argocd-sync-retry-backoff-factor=0"), "must be at least 1"),
        (
            (
                *ARGO,
                "--argocd-sync-retry-backoff-duration=1m",
                "--argocd-sync-retry-backoff-max-duration=5s",
            ),
            "must not be below the first pause",
        ),
        (("-d=flux", "--repo=https://me:secret@example.com/a"), "with no credentials"),
        (("-d=flux", "--repo-path=../a"), "a folder inside the repository"),
        (("-d=flux", "--repo-revision=a b"), "a branch, a tag or a commit"),
        (("-d=fleet", "--fleet-mode=other"), "gitrepo or helmop"),
    ],
)
def test_a_flag_that_cannot_be_honoured_is_refused(data, flags, message):
    data.try_bundle(*flags).refused(message)


def test_only_the_helm_deployer_takes_a_secret_at_install_time(data):
    data.app(installTimeSecretPaths=["token"])

    data.try_bundle("--dynamic=app:token", "-d=flux").refused("which flux would store")
    assert data.try_bundle("--dynamic=app:token").code == 0

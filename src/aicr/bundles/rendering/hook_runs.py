"""When a hook runs, and when it is deleted, under Helm and under Argo CD."""

from aicr.bundles.deployers.deployer import Deployer
from aicr.bundles.rendering.objects import Rendered

ON_INSTALL = frozenset(("pre-install", "post-install"))
ON_UPGRADE = frozenset(("pre-upgrade", "post-upgrade"))
BEFORE_CREATION = "before-hook-creation"

_ON_SYNC = frozenset(("PreSync", "Sync", "PostSync"))
_ARGO_POLICIES = {
    "BeforeHookCreation": BEFORE_CREATION,
    "HookSucceeded": "hook-succeeded",
    "HookFailed": "hook-failed",
}


def events(found: Rendered, deployer: Deployer) -> frozenset[str]:
    """Argo CD's own annotation wins over Helm's."""
    return (_argo(found, "hook") or found.hooks) if deployer.has_waves else found.hooks


def is_hook(found: Rendered, deployer: Deployer) -> bool:
    return bool(events(found, deployer))


def runs_on_upgrade(hook: Rendered, deployer: Deployer) -> bool:
    """Argo CD knows only syncs, and runs Helm's install hooks in every one."""
    if not deployer.has_waves:
        return bool(hook.hooks & ON_UPGRADE)
    phases = _argo(hook, "hook")
    return bool(phases & _ON_SYNC if phases else hook.hooks & (ON_INSTALL | ON_UPGRADE))


def delete_policy(hook: Rendered, deployer: Deployer) -> set[str]:
    """In Helm's words."""
    policy = set(hook.annotation_list("helm.sh/hook-delete-policy"))
    if deployer.has_waves:
        policy |= {_ARGO_POLICIES.get(each, each) for each in _argo(hook, "hook-delete-policy")}
    return policy or {BEFORE_CREATION}


def is_recreated(found: Rendered, deployer: Deployer) -> bool:
    """It is never updated in place."""
    is_replaced = _argo(found, "sync-options") >= {"Force=true", "Replace=true"}
    return is_hook(found, deployer) or (deployer.has_waves and is_replaced)


def _argo(found: Rendered, key: str) -> frozenset[str]:
    return found.annotation_list(f"argocd.argoproj.io/{key}")

"""Running OpenTofu with no registry."""

import json
import os
import shutil
from pathlib import Path

from aicr.clients import programs


def offline_settings(folder: Path) -> dict[str, str]:
    """Variables with which tofu takes the helm provider from a mirror on disk, and no other."""
    provider = programs.pinned("terraform-provider-helm")
    # The package is laid out under Terraform's default host, and OpenTofu has its own.
    host = provider.parents[4].name.replace("terraform.io", "opentofu.org")
    copy = folder / "mirror" / host / provider.relative_to(provider.parents[4])
    if not copy.exists():
        copy.parent.mkdir(parents=True)
        try:
            os.link(provider, copy)
        except OSError:
            shutil.copy(provider, copy)
    mirror = f"filesystem_mirror {{ path = {json.dumps(str(folder / 'mirror'))} }}"
    (folder / "tofurc").write_text(f"provider_installation {{\n  {mirror}\n}}\n")
    return {"TF_CLI_CONFIG_FILE": str(folder / "tofurc"), "TF_INPUT": "0"}

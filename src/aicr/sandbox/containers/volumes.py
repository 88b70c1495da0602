"""A container's volumes, as folders of the sandbox. A host's or a claim's is an empty one."""

from pathlib import Path

from aicr.clients.oci.rootfs import resolved
from aicr.core.documents.tree import Tree
from aicr.core.files import write_atomically
from aicr.sandbox.containers.pod_inputs import Files, PodInputs
from aicr.sandbox.containers.process import Mount


class Volumes:
    def __init__(self, folder: Path, pod: Tree, container: Tree, inputs: PodInputs) -> None:
        self._folder, self._inputs = folder, inputs
        self._mounts: list[Tree] = container.get("volumeMounts", [])
        used = {each["name"] for each in self._mounts}
        self._volumes = {e["name"]: e for e in pod["spec"].get("volumes", ()) if e["name"] in used}
        self._written: dict[str, Files] = {}

    def refresh(self) -> None:
        """Operators often write the Secret of their own certificate after they have started."""
        for name, volume in self._volumes.items():
            home = self._folder / name
            home.mkdir(parents=True, exist_ok=True)
            if (files := self._inputs.files_of(volume)) is None:
                continue
            earlier = self._written.get(name, {})
            for path in earlier.keys() - files.keys():
                resolved(home, path).unlink()
            for path in (each for each in files if files[each] != earlier.get(each)):
                write_atomically(resolved(home, path), files[path])
            self._written[name] = files

    def mounts(self) -> dict[str, Mount]:
        found = {}
        for each in self._mounts:
            # The container may have left a link there before a restart.
            source = resolved(self._folder / each["name"], each.get("subPath", ""))
            if not source.exists():
                source.mkdir(parents=True)
            is_writable = each["name"] not in self._written and not each.get("readOnly")
            found[each["mountPath"]] = Mount(source, is_writable)
        return found

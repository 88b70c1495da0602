import json
import re

from aicr.clients import programs
from aicr.clients.tofu import offline_settings
from support.cluster import Script
from support.drivers import BaseDriver


class Driver(BaseDriver):
    run = _modules = None

    def __init__(self, cluster, root, helm):
        super().__init__(cluster, root, helm)
        self.workdir = root
        self.variables = offline_settings(cluster.folder) | {
            "TF_VAR_kubeconfig_path": str(cluster.sandbox.kubeconfig)
        }

    def _start(self, command, *arguments):
        inherited = {k: v for k, v in self.cluster.environment.items() if not k.startswith("TF_")}
        self.run = Script(
            [programs.pinned("tofu"), command, "-no-color", *arguments],
            self.cluster.folder / "tofu.log",
            env=inherited | self.variables,
            cwd=self.workdir,
        )

    def tofu(self, *arguments, status=0):
        self._start(*arguments)
        return self.run.finish(status)

    def _init(self):
        """Only a new module call needs it again."""
        calls = re.findall(r'module "(.*)"', (self.root / "main.tf").read_text())
        if calls != self._modules:
            self.tofu("init")
            self._modules = calls

    def start(self):
        self._init()
        self._start("apply", "-auto-approve")

    def finish(self):
        status = self.run.process.wait(180)
        print(self.run.output)
        return status == 0

    def plan(self):
        """What an apply would do to each release that it would touch."""
        file = self.cluster.folder / "plan"
        self._init()
        self.tofu("plan", f"-out={file}")
        changes = json.loads(self.tofu("show", "-json", file))["resource_changes"]
        return {
            (change["after"] or change["before"])["name"]: "+".join(change["actions"])
            for change in (each["change"] for each in changes if each["type"] == "helm_release")
            if change["actions"] != ["no-op"]
        }

    def remove(self):
        self.tofu("destroy", "-auto-approve")

    def close(self):
        if self.run:
            self.run.kill()

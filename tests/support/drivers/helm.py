import shlex

from aicr.documents.tree import merge
from support.commands import load
from support.drivers import BaseDriver, Install


class Driver(BaseDriver):
    def start(self):
        self.run = self.cluster.start(self.root / "deploy.sh", "--best-effort")

    def finish(self):
        status = self.run.process.wait(120)
        print(self.run.output)
        return status == 0

    def remove(self):
        self.cluster.run(self.root / "undeploy.sh", "--yes", "--delete-data")


def read(root, _helm):
    releases = load(root / "stack.yaml")["releases"]
    mains = {each["component"]: root / each["path"] for each in releases if each["role"] == "main"}
    installs = {}
    for release in releases:
        chart = folder = root / release["path"]
        if (folder / "upstream.env").exists():
            words = shlex.split((folder / "upstream.env").read_text(), comments=True)
            env = dict(word.split("=", 1) for word in words)
            prefix, _, name = env["CHART"].rpartition("/")
            chart = (env["REPO"] or prefix, name, env["VERSION"])
        later = load(mains[release["component"]] / "cluster-values.yaml") or {}
        values = merge(load(folder / "values.yaml"), later)
        installs[release["name"]] = Install(release["namespace"], chart, values)
    return installs

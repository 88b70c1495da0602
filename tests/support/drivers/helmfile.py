from aicr.clients import programs
from support.cluster import Script
from support.drivers import BaseDriver


class Driver(BaseDriver):
    limits = {"test_independent_branches": "helmfile puts a barrier after each wave of releases"}
    run = None

    def start(self, *arguments, **variables):
        quiet = {"HELMFILE_UPGRADE_NOTICE_DISABLED": "1", "TMPDIR": str(self.cluster.folder)}
        # helmfile adds repositories to Helm's list, and those of earlier tests are gone.
        own = {"HELM_REPOSITORY_CONFIG": str(self.cluster.folder / "repositories.yaml")}
        self.run = Script(
            [programs.pinned("helmfile"), *(arguments or ["sync"])],
            self.cluster.folder / "helmfile.log",
            env=self.cluster.environment | quiet | own | variables,
            cwd=self.root,
        )

    def finish(self):
        status = self.run.process.wait(180)
        print(self.run.output)
        return status == 0

    def helmfile(self, *arguments, status=0, **variables):
        self.start(*arguments, **variables)
        return self.run.finish(status)

    def remove(self):
        self.helmfile("destroy")

    def close(self):
        if self.run:
            self.run.kill()

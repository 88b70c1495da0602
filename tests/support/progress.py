import sys

from aicr.core.progress import Progress


class WarningsTo(Progress):
    def __init__(self, problems):
        self.warn = problems.append


class PrintedWarnings(Progress):
    def warn(self, problem):
        print(f"warning: {problem}", file=sys.stderr)

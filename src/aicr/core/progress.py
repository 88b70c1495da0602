"""How slow work tells a front what it is doing."""

from aicr.core.errors import Problem


class Progress:
    """This one shows nothing. Any thread may call."""

    def started(self, task: str) -> None:
        pass

    def waiting(self, task: str, reason: str) -> None:
        """Call it as often as you poll: a front shows only some."""

    def output(self, task: str, line: str) -> None:
        """A line that the task's program printed."""

    def ended(self, task: str, outcome: str = "") -> None:
        pass

    def info(self, text: str) -> None:
        pass

    def warn(self, problem: Problem) -> None:
        pass

"""A readiness gate: passes once every operation has held for the stability window."""

from .api import Api, Object
from .assertions import evaluate
from .job import log
from .waiting import Observation, Waiter


def run(api: Api, spec: Object) -> None:
    def observe() -> Observation:
        verdicts = [evaluate(api, each, spec["namespace"]) for each in spec["operations"]]
        return Observation(
            [str(each) for each in verdicts if each.outcome == "fail"],
            [str(each) for each in verdicts if each.outcome == "error"],
        )

    waiter = Waiter(spec)
    waiter.until(observe, window=waiter.window)
    log(f"passed: {len(spec['operations'])} assertions held for {waiter.window:g} s")

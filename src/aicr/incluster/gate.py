"""A readiness gate: passes once every operation has held for the stability window."""

from .api import Api, Object
from .assertions import Verdict, evaluate
from .job import log
from .waiting import Observation, Waiter


def run(api: Api, spec: Object) -> None:
    verdicts: list[Verdict] = []

    def observe() -> Observation:
        verdicts[:] = [evaluate(api, each, spec["namespace"]) for each in spec["operations"]]
        faulty = [each for each in verdicts if each.outcome == "error" or each.rollout.faults]
        return Observation(
            [str(each) for each in verdicts if each.outcome == "fail" and each not in faulty],
            [str(each) for each in faulty],
            frozenset(fact for each in verdicts for fact in each.rollout.progress),
        )

    waiter = Waiter(spec)
    waiter.until(observe, window=waiter.window)
    remarks = dict.fromkeys(remark for each in verdicts for remark in each.rollout.remarks)
    held = f"passed: {len(verdicts)} assertions held for {waiter.window:g} s"
    log("\n  but ".join((held, *remarks)))

from aicr.app.report.page import critical_path
from aicr.app.report.validation_page import validation_page
from aicr.cluster.validate.model import Result
from aicr.cluster.validate.report import Run


def test_checks_that_take_gpus_form_a_chain_and_a_doubt_is_an_error_with_its_evidence():
    evidence = tuple(f"line {number}" for number in range(12))
    results = [
        Result("quick", "deployment", "passed", "", 1, start=0),
        Result("slow", "deployment", "passed", "", 5, start=0),
        Result("first", "performance", "passed", "", 3, start=5),
        Result("left-out", "performance", "skipped", ""),
        Result("second", "performance", "other", "no answer", 3, evidence, start=8),
    ]

    page = validation_page(Run(results, 0, 11), {}, {"first", "second"})

    chain = ["deployment/slow", "performance/first", "performance/second"]
    assert critical_path(page.steps) == chain
    (found,) = page.findings
    assert (page.passed, found.severity, found.rule) == (False, "error", "could not tell")
    assert found.message.splitlines() == [
        *("no answer", *evidence[2:], "(the last 10 of 12 lines of evidence)")
    ]
    assert page.steps[-1].detail.splitlines() == ["no answer", *evidence]

import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from support.serving import TOKEN, Server

# A request that fits the schema may still name no real service, so acceptance is not checked.
# Nor is 405: the longest URL that the schema allows gets 414 first.
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance,ignored_auth"
)


def test_the_schema_of_a_recipe_fits_a_real_one(server, recipe):
    document = server.get("/openapi.json").json()
    validator = jsonschema.Draft202012Validator(document | {"$ref": "#/components/schemas/Recipe"})

    assert list(validator.iter_errors(recipe)) == []
    assert not validator.is_valid(recipe | {"componentRef": []})


@pytest.mark.slow
def test_schemathesis_finds_no_fault(tmp_path):
    """For a longer run, set AICR_TEST_EXAMPLES."""
    examples = os.environ.get("AICR_TEST_EXAMPLES")
    with Server(AICR_TOKEN=TOKEN) as server:
        done = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "run"),
                f"{server.url}/openapi.json",
                f"--header=Authorization: Bearer {TOKEN}",
                f"--checks={CHECKS}",
                f"--phases=examples,fuzzing{',coverage' if examples else ''}",
                f"--max-examples={examples or 10}",
                *("--seed=1", "--generation-database=none", "--suppress-health-check=all"),
            ],
            cwd=tmp_path,
            env=os.environ | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"},
            capture_output=True,
            text=True,
        )
        log = server.log()

    print(done.stdout)
    assert done.returncode == 0, log
    assert "Tested: 12" in done.stdout

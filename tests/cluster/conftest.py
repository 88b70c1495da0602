import uuid

import pytest


@pytest.fixture
def namespace(sandbox):
    name = f"n{uuid.uuid4().hex[:10]}"
    sandbox.api.create("/api/v1/namespaces", {"metadata": {"name": name}})
    return name

"""The OpenAPI document, and requests that schemathesis generates from it."""

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import checks

from sandtutor.server.api import PublicApi
from sandtutor.server.openapi import describe
from sandtutor.server.page import PageApi
from tests.support.servers import serving

pytestmark = pytest.mark.needs("schemathesis")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home")) as server:
        yield server


def operations():
    schema = schemathesis.openapi.from_dict(describe(PublicApi, PageApi))
    return [found.ok() for found in schema.get_all_operations()]


@pytest.mark.parametrize("operation", operations(), ids=lambda operation: operation.label)
def test_schemathesis_finds_no_5xx_and_nothing_undescribed(server, operation):
    names, statuses = st.sampled_from([None, "hello", ".playground"]), set()
    modes = list(schemathesis.GenerationMode) if operation.body else [schemathesis.GenerationMode.POSITIVE]
    conforms = [checks.not_a_server_error, checks.status_code_conformance, checks.response_schema_conformance]

    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]), names)
    def attempt(case, name):
        # Few made-up names are an exercise's, so most requests would get no further than a 404.
        for part, key in ((case.path_parameters, "name"), (case.body, "exercise")):
            if name and isinstance(part, dict) and key in part:
                part[key] = name
        response = case.call(server.url, headers=server.headers, proxies={"http": ""})
        case.validate_response(response, checks=conforms if response.status_code != 405 else conforms[:1])
        statuses.add(response.status_code)

    attempt()
    if operation.path.endswith("/draft"):  # Few made-up edits are valid.
        statuses.add(server.http.put("/page/lessons/hello/draft", json={"files": [], "base": 0}).status_code)
    assert 200 in statuses or operation.path.endswith(("{number}", "{key}"))


def test_the_document_describes_the_public_routes_alone(server):
    document = httpx.get(f"{server.url}/openapi.json", trust_env=False).json()
    schemathesis.openapi.from_dict(document).validate()
    assert document["components"]["schemas"]["RunRequest"]["additionalProperties"] is False
    assert "Retry-After" in document["paths"]["/api/v1/run"]["post"]["responses"]["429"]["headers"]
    assert set(document["paths"]) == {
        "/api/v1/run",
        "/api/v1/check",
        "/api/v1/exercises",
        "/api/v1/exercises/{name}",
        "/healthz",
    }

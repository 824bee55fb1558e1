"""podfit and the API server reject the same objects. PODFIT_MUTANTS and PODFIT_SEED set a longer or another run."""

import os

import pytest

from podfit.readers.validation.structure import KEY_FAULTS, checker
from tests.readers.validation.mutations import VALID, findings, mutants

BUILT_IN = [item for item in VALID if item["kind"] not in ("NodePool", "ClusterConfig")]


def test_both_accept_the_valid_objects(control_plane):
    for item in BUILT_IN:
        assert control_plane.client.create(item, dry_run=True).message == ""
        assert findings(item) == ()


def test_both_reject_the_same_mutants(control_plane):
    count, seed = int(os.environ.get("PODFIT_MUTANTS", 800)), int(os.environ.get("PODFIT_SEED", 1))
    disagreements, rejected = [], 0
    for item, changes in mutants(seed, count, BUILT_IN):
        reply, found = control_plane.client.create(item, dry_run=True), findings(item)
        rejected += not reply.ok
        if reply.ok == bool(found):
            disagreements.append(f"{item['kind']} {changes}: {found[0].message if found else reply.message[:400]}")
    assert not disagreements, "\n".join(disagreements)
    assert 0.15 < rejected / count < 0.9, "the mutants no longer try both sides"


@pytest.mark.parametrize("item", BUILT_IN, ids=lambda item: item["kind"])
def test_no_field_that_the_server_has_is_taken_for_a_slip(control_plane, item):
    version = item["apiVersion"]
    path = f"/openapi/v3/{'apis' if '/' in version else 'api'}/{version}"
    definitions = control_plane.client.request("GET", path).checked()["components"]["schemas"]
    (root,) = (found for name, found in definitions.items() if name.endswith(f".{item['kind']}"))
    faults = checker(f"kubernetes.json#/$defs/{item['kind']}")(_with_every_field(root, definitions))
    assert [fault.path for fault in faults if fault.keyword in KEY_FAULTS] == []


def _with_every_field(schema, definitions):
    schema = schema.get("allOf", [schema])[0]
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    if "items" in schema:
        return [_with_every_field(schema["items"], definitions)]
    return {name: _with_every_field(field, definitions) for name, field in schema.get("properties", {}).items()} or None

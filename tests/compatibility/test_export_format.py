"""The table of the export format agrees with the stored files on one side, and with the model on the other."""

import base64
import json
import lzma
from dataclasses import fields, is_dataclass
from importlib import import_module
from inspect import signature
from pathlib import Path
from pkgutil import walk_packages
from typing import Literal, get_args, get_origin, get_type_hints

import pytest
from jsonschema import Draft202012Validator

from podfit import model
from podfit.model.location import FixedOrigin, Ref, Span
from podfit.model.machines import Machines
from podfit.model.meta import Meta, Unit
from podfit.model.pools import Fact
from podfit.model.settings import UsageError
from podfit.readers.exports.reading import read_export
from podfit.readers.exports.shapes import AS_IT_IS, Choice, Either, ListOf, MapOf
from podfit.readers.exports.table import FACTS, OBJECTS, RECORDS
from podfit.readers.exports.writing import export_text
from podfit.sources.documents import Document
from podfit.sources.schemas import load_schema

SAMPLES = sorted(Path(__file__).parent.glob("exports-v*/*.json"))
EVERY_FIELD = Path(__file__).with_name("exports-v1-every-field") / "first-release.json"


def read(text):
    return read_export(Document(json.loads(text), Ref(FixedOrigin(Span("stored.json"))), Unit("stored.json")))


def stated(shape, data):
    """Each record and field that occurs in `data`."""
    match shape:
        case Either(shapes) if data is not None:
            yield from stated(shapes[0], data)
        case ListOf(item) | MapOf(item):
            for each in data.values() if isinstance(data, dict) else data:
                yield from stated(each["class"] if item is object else item, each)
        case str():
            for row in (row for row in RECORDS[shape].rows if row.name in data):
                yield shape, row.name
                yield from stated(row.shape, data[row.name])
        case _ if shape is Machines:
            yield from stated(ListOf("Machine"), data.get("types", ()))


def test_every_field_occurs_in_a_stored_sample():
    stored = {each for sample in SAMPLES for each in stated("Export", json.loads(sample.read_text()))}
    assert stored == {(name, row.name) for name, record in RECORDS.items() for row in record.rows}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_stored_sample_is_read_back_whole(sample):
    stored = json.loads(sample.read_text())
    Draft202012Validator(load_schema("export")).validate(stored)
    again = json.loads(export_text(read(sample.read_text())).replace('"stored.json: ', '"'))
    assert unpacked(again) == unpacked(stored)


def unpacked(export):
    """Two builds of xz may pack the same text in other bytes."""
    packed = export.get("packedMachines")
    return {**export, "packedMachines": packed and json.loads(lzma.decompress(base64.b64decode(packed)))}


@pytest.mark.parametrize("name", RECORDS)
def test_the_rows_name_the_models_attributes(name):
    record = RECORDS[name]
    assert {row.attribute for row in record.rows} == set(signature(record.model).parameters)
    hints = get_type_hints(record.model)
    for row in record.rows:
        if row.convert is AS_IT_IS and get_origin(hints[row.attribute]) is Literal:
            assert row.shape == Choice(get_args(hints[row.attribute]))


def test_every_object_and_fact_of_the_model_can_be_written():
    modules = [import_module(each.name) for each in walk_packages(model.__path__, "podfit.model.")]
    classes = {each for module in modules for each in vars(module).values() if isinstance(each, type)}
    objects = {each for each in classes if is_dataclass(each) and any(field.type is Meta for field in fields(each))}
    assert objects == {record.model for record in OBJECTS.values()}
    assert set(FACTS.values()) == set(Fact)


def test_a_value_that_does_not_convert_is_refused_at_its_field():
    with pytest.raises(UsageError, match=r'pools\[0].unread\[0].facts: "COLOUR\|'):
        read(EVERY_FIELD.read_text().replace('"LABELS|', '"COLOUR|'))

import json
import tracemalloc

import pytest
from ruamel.yaml import YAML
from ruamel.yaml.compat import StringIO

from podfit.engine.check import check
from podfit.engine.project import open_project
from podfit.engine.request import Request
from podfit.model.meta import Unit
from podfit.model.settings import UsageError
from podfit.sources import plain_files
from podfit.sources.yaml import dumps, list_items
from podfit.sources.yaml.manifests import parse_manifests

NODE = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {"name": "n1", "labels": {"disk": "ssd"}},
    "status": {"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "110"}},
}


def pod(name, disk="ssd", padding=0):
    container = {"name": "main", "image": "main", "env": [{"name": "A", "value": "é" + "x" * padding}]}
    spec = {"containers": [container], "nodeSelector": {"disk": disk}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "resourceVersion": "1"}, "spec": spec}


def listing(*items):
    return {"apiVersion": "v1", "items": list(items), "kind": "List", "metadata": {"resourceVersion": ""}}


def as_yaml(data):
    writer, text = YAML(typ="safe"), StringIO()
    writer.default_flow_style = False
    writer.dump(json.loads(json.dumps(data)), text)
    return text.getvalue()


def as_json(data):
    return json.dumps(data, indent=4, ensure_ascii=False) + "\n"


def compact(data):
    return json.dumps(data, separators=(",", ":"))


FORMS = pytest.mark.parametrize("form", [as_yaml, as_json, compact])


@pytest.fixture(params=["whole", "item by item"])
def _either_way(request, monkeypatch):
    monkeypatch.setattr(plain_files, "SMALLEST_DUMP", 2**20 if request.param == "whole" else 0)


def results(folder, content):
    return check(open_project(Request((), content, cwd=folder))).results


def errors(folder, content):
    return [each for each in results(folder, content) if str(each.severity) == "error"]


@FORMS
@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_joined_lists_are_all_read(tmp_path, form, encoding):
    text = form(listing(NODE, pod("a"))) + form(listing(pod("b", "tape"))) + form(pod("c", "tape"))
    found = errors(tmp_path, text.replace("\n", "\r\n").encode(encoding))
    assert sorted((each.rule, each.object.name) for each in found) == [
        ("unsatisfiable-affinity", name) for name in "bc"
    ]
    for span in (each.place.span for each in found):
        assert "tape" in text.split("\n")[span.line - 1]
        assert "tape" in span.text[span.column - 1 : span.end_column]


@FORMS
@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("lost", [50, 120, 180])
def test_a_dump_that_is_cut_off_is_an_error(tmp_path, form, lost):
    text = form(listing(NODE, pod("a"), pod("b")))
    assert "unreadable-file" in {each.rule for each in errors(tmp_path, text[:-lost].encode())}


def test_a_table_is_refused_and_an_empty_list_is_not(tmp_path):
    with pytest.raises(UsageError, match="add -o yaml"):
        results(tmp_path, b"NAME   READY\nweb    3/3\n")
    with pytest.raises(UsageError, match="nothing to check"):
        results(tmp_path, as_yaml(listing()).encode())


@FORMS
def test_item_by_item_gives_what_the_whole_does(monkeypatch, form):
    monkeypatch.setattr(list_items, "_CHUNK", 7)
    odd = {"apiVersion": "a.io/v1", "kind": "A", "spec": {"n": [1.0, 1.5, None, "${X}", "}, {"], "items": [{}]}}
    text = form(listing(NODE, odd, odd))
    whole = parse_manifests("a", text, Unit("."), {})
    assert [each.data for each in dumps.read_dump("a", text.encode(), Unit("."), {}).documents] == [
        each.data for each in whole.documents
    ]
    assert len(whole.documents) == 3


@pytest.mark.parametrize("form", [as_yaml, as_json])
@pytest.mark.parametrize(
    "path",
    [
        ("metadata", "name"),
        ("spec", "containers", 1, "image"),
        ("spec", "containers", 1, "args", 1),
        ("spec", "containers", 1, "resources", "limits"),
        ("spec", "containers", 1, "args", 5),
        ("spec", "nodeSelector"),
        ("spec", "tolerations"),
    ],
)
def test_a_field_of_an_item_is_on_its_line(form, path):
    item = pod("a")
    item["metadata"]["annotations"] = {"note": "name: x\nspec:\n- y\n"}
    item["spec"]["containers"].append({"args": ["a", "b"], "image": "second", "resources": {}})
    text = form(listing(NODE, item))
    readings = parse_manifests("a", text, Unit("."), {}), dumps.read_dump("a", text.encode(), Unit("."), {})
    parsed, by_indent = (each.documents[1].ref.child(*path).span() for each in readings)
    assert (by_indent.line, by_indent.column) == (parsed.line, parsed.column)


def test_the_items_of_a_typed_list_take_its_type():
    text = compact({"kind": "NodeList", "apiVersion": "v1", "items": [{"metadata": {"name": "n1"}}]})
    (node,) = dumps.read_dump("a", text.encode(), Unit("."), {}).documents
    assert (node.api_version, node.kind) == ("v1", "Node")


def test_a_dump_larger_than_a_file_may_be_is_not_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(dumps, "MAX_FILE_BYTES", 2**17)
    monkeypatch.setattr(list_items, "_CHUNK", 2**16)
    (tmp_path / "dump").write_text(as_json(listing(*(pod(f"p{n}", padding=50_000) for n in range(200)))), "utf-8")
    tracemalloc.start()
    with (tmp_path / "dump").open("rb") as pipe, dumps.spooled(pipe) as content:
        loaded = dumps.read_dump("a", content, Unit("."), {})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(loaded.documents) == 200
    assert peak < (tmp_path / "dump").stat().st_size / 3
    assert not content.exists()

import pytest

from tests.sources.renderers.support import NODE_POOL, deployment, loaded, names, of_kind, reasons

pytestmark = pytest.mark.usefixtures("renderers")

WEB = {"north/web.yaml": deployment(), "north/pool.yaml": NODE_POOL}
NODE = "apiVersion: v1\nkind: Node\nmetadata: {name: a}\n"


@pytest.mark.parametrize(
    ("others", "pools"),
    [
        ({}, 1),
        ({"south/kustomization.yaml": "resources: []"}, 0),
        ({"north/kustomization.yaml": "resources: [web.yaml, new.yaml]", "north/new.yaml": NODE_POOL}, 1),
    ],
)
def test_a_pool_that_its_kustomization_leaves_out_is_only_listed(tmp_path, others, pools):
    result = loaded(
        tmp_path, {**WEB, "north/kustomization.yaml": "resources: [web.yaml]", "north/n.yaml": NODE, **others}
    )
    assert (len(of_kind(result, "NodePool")), len(of_kind(result, "Node"))) == (pools, 1)
    assert [(each.file, each.hides_nodes) for each in result.skipped] == [("north/pool.yaml", True)] * bool(others)


@pytest.mark.parametrize("folder", ["vendor", "pkg/testdata"])
def test_fixtures_count_only_where_something_leads_to_them(tmp_path, folder):
    files = {
        f"{folder}/a/node.yaml": NODE,
        f"{folder}/a/broken.yaml": deployment(pod="a: ["),
        f"{folder}/b.yaml": deployment(),
    }
    result = loaded(tmp_path, files)
    assert (result.documents, result.unreadable, list(reasons(result))) == ([], [], [folder])
    assert len(loaded(tmp_path, files, folder).documents) == 2
    assert names(loaded(tmp_path, {"app/kustomization.yaml": f"resources: [../{folder}/b.yaml]"})) == ["web"]

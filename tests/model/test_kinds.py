import pytest

from podfit.model.kinds import KINDS, Role, kind_of
from podfit.sources.sniffing import mentions_pools, mentions_workloads

NAMED = [(group, name, kind) for group, name, kind in KINDS if "*" not in group and not group.startswith("podfit/")]


def api_version(group):
    return group if "/" in group or group.startswith("v1") else f"{group}/v9"


def test_no_row_is_hidden_by_an_earlier_one():
    assert [row for row in NAMED if kind_of(api_version(row[0]), row[1]) != row[2]] == []


@pytest.mark.parametrize(("role", "mentions"), [(Role.POOL, mentions_pools), (Role.WORKLOAD, mentions_workloads)])
def test_a_broken_file_of_any_registered_kind_says_what_it_may_hide(role, mentions):
    texts = [
        f"apiVersion: {api_version(group)}\nkind: {name.replace('*', 'Any')}\nspec: ["
        for group, name, kind in NAMED
        if kind.role is role
    ]
    assert texts
    assert [text for text in texts if not mentions(text)] == []


def test_a_kind_of_the_same_name_in_another_group_is_no_pool():
    assert not mentions_pools("apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nspec: [")
    assert not mentions_pools("apiVersion: cloud.google.com/v1\nkind: BackendConfig\nspec: [")
    assert mentions_pools("apiVersion: karpenter.sh/v1\nkind: {{ .kind }}")

"""An object that a change deletes while it is still named."""

import pytest

from podfit_rules.helpers.examples import LIMITS, node_pool, priority_class, workload
from tests.rules.support import MOUNTS, claim

ACCOUNT = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: runner, namespace: shop}\n"
NODE_CLASS = "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: default}\nspec: {}\n"


@pytest.mark.parametrize(
    ("user", "used"),
    [
        (workload("web", "serviceAccountName: runner", LIMITS), ACCOUNT),
        (workload("web", "priorityClassName: high", LIMITS), priority_class("high", 9)),
        (workload("web", MOUNTS, LIMITS), claim()),
        (node_pool("web"), NODE_CLASS),
    ],
)
def test_deleting_it_is_a_warning_and_moving_it_is_not(repo, user, used):
    repo.start({"user.yaml": user, "used.yaml": used}).move("used.yaml", "moved.yaml")
    assert repo.blamed() == []
    (repo.root / "moved.yaml").unlink()
    assert [each[:2] for each in repo.blamed()] == [("unknown-reference", "web")]

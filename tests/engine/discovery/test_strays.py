import pytest

from podfit.engine.coverage import coverage_of
from podfit.engine.project import open_project
from podfit.engine.request import Request
from tests.engine.discovery.test_init import GROUP
from tests.sources.renderers.support import NODE_POOL, chart, deployment
from tests.sources.renderers.test_kustomize import PROD
from tests.support.repository import write

pytestmark = pytest.mark.usefixtures("renderers")

FILES = {
    **PROD,
    **chart(),
    ".podfit.yaml": "exclude: [attic]\nclusters: {prod: {paths: [prod, infra/prod]}, lab: {paths: [lab]}}",
    "infra/prod/main.tf": 'module "pools" {\n  source = "../pools"\n}\n',
    "infra/pools/main.tf": GROUP,
    "infra/old/main.tf": GROUP,
    "infra/dns/main.tf": 'resource "aws_route53_zone" "a" {}',
    "lab/web.yaml": deployment(),
    "legacy/web.yaml": deployment(),
    "legacy/pool.yaml": NODE_POOL,
    "legacy/role.yaml": "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: a}",
    "attic/web.yaml": deployment(),
}


def listed(folder, **request):
    return [each.file for each in coverage_of(open_project(Request(cwd=write(folder, FILES), **request))).skipped]


def test_what_no_cluster_holds_or_leads_to_is_listed(tmp_path):
    assert listed(tmp_path) == ["charts/web/Chart.yaml", "infra/old/main.tf", "legacy/pool.yaml", "legacy/web.yaml"]


def test_a_run_on_one_cluster_does_not_list_the_files_of_others(tmp_path):
    assert listed(tmp_path, cluster="lab") == []

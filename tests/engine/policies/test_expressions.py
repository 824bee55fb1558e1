"""CEL's meaning over known and unknown inputs, and mistakes in expressions."""

import pytest

from podfit.engine.check import rules_for
from podfit.model.settings import UsageError
from podfit_rules.helpers.examples import workload
from tests.engine.policies.support import WEB, verdict_of
from tests.support.analysis import project_of

UNSETTLED = workload("web", "priorityClassName: elsewhere", "resources: {requests: {cpu: '${CPU}', memory: 1Gi}}")
UNKNOWN = "workload.priority > 0"


@pytest.mark.parametrize(
    "true",
    [
        "workload.namespace == 'shop' && workload.name.startsWith('w') && workload.kind.matches('^Dep')",
        "has(workload.podLabels.app) && !has(workload.podLabels.team)",
        "'app' in workload.podLabels && !('team' in workload.podLabels)",
        "workload.podLabels == {'app': 'web'} && size(workload.podLabels) == 1",
        "workload.podLabels.all(key, workload.podLabels[key] == 'web')",
        "workload.requests.cpu < 1 && 0 < workload.requests['cpu'] && workload.requests.cpu == 0.5",
        "workload.requests.memory == quantity('256Mi')",
        "workload.replicas * 2 == 4 && workload.replicas != null",
        "[1, 2, 3].filter(n, n > 1).map(n, n * 2) == [4, 6] && [1, 2].map(n, n > 1, n + 1) == [3]",
        "[1, 2].exists_one(n, n == 2) && [1, 2].all(a, [2].exists(b, b >= a))",
        "[workload].all(workload, workload.name == 'web')",
        "workload.replicas > 1 ? workload.name.contains('e') : false",
        "type(workload.name) == string && string(workload.replicas) + 'x' == '2x'",
    ],
)
def test_known_values(true):
    assert (verdict_of(true), verdict_of(f"!({true})")) == ("pass", "fail")


@pytest.mark.parametrize(
    "open_question",
    [
        UNKNOWN,
        f"{UNKNOWN} && true",
        f"false || {UNKNOWN}",
        f"{UNKNOWN} ? true : true",
        "has(workload.priority)",
        "has(workload.namespaceLabels.team)",
        "'team' in workload.namespaceLabels",
        "workload.namespaceLabels.exists(key, key == 'team')",
        "size(workload.namespaceLabels) == 1",
        "workload.namespaceLabels == {}",
        "workload.requests.cpu < 1",
        f"[1].filter(n, {UNKNOWN}).size() == 1",
        f"[1].exists_one(n, {UNKNOWN})",
        f"[1].all(n, {UNKNOWN})",
        "workload.labels.team == 'a'",
        "1 / 0 == 1",
        "[1][3] == 1",
        "workload.name == 1",
        "workload.name.matches('(')",
        "quantity('lots') > 0",
        "workload.name",
    ],
)
def test_what_cannot_be_told_is_never_passed(open_question):
    for expression in (open_question, f"!({open_question})"):
        assert "is undecided" in verdict_of(expression, manifests=UNSETTLED)


@pytest.mark.parametrize(
    ("expression", "verdict"),
    [
        (f"{UNKNOWN} || true", "pass"),
        (f"{UNKNOWN} && false", "fail"),
        (f"[1, 2].exists(n, n == 2 || {UNKNOWN})", "pass"),
        ("workload.requests.memory > quantity('2Gi')", "fail"),
    ],
)
def test_what_is_unknown_may_not_matter(expression, verdict):
    assert verdict_of(expression, manifests=UNSETTLED) == verdict


def test_an_unknown_when_matters_only_if_require_fails():
    assert verdict_of("true", when=UNKNOWN, manifests=UNSETTLED) == "pass"
    assert "workload.priority is unknown" in verdict_of("false", when=UNKNOWN, manifests=UNSETTLED)


@pytest.mark.parametrize(
    ("require", "expected"),
    [
        ("workload.namespce == 'a'", "4:23: p: require: workload has no field namespce; did you mean namespace?"),
        ("\"worklod.name == 'a'\"", "4:15: p: require: there is no variable worklod; did you mean workload?"),
        ("'''a'' == pool.name'", "4:24: p: require: there is no variable pool; this policy sees workload"),
        (
            ">-\n      true &&\n      workload.name = 'a'",
            "6:21: p: require: this is not CEL: unexpected =; did you mean ==",
        ),
        ("|\n      true &&\n      workload.tolerations.all(t, t.efect == '')", "6:37: p: require: an item of workload"),
        ("workload.name ==", "4:29: p: require: this is not CEL: it ends too soon"),
        ("has(workload.lables.a)", "4:27: p: require: workload has no field lables; did you mean labels?"),
        ("has(workload.labels['a'])", "4:14: p: require: has takes a field"),
        (
            "workload.name.startswith('a')",
            "4:28: p: require: there is no function startswith; did you mean startsWith?",
        ),
        ("workload.labels.all(true)", "4:30: p: require: all takes a variable and an expression"),
        ("workload['nme'] == 'a'", "4:23: p: require: workload has no field nme"),
        (f"'{'!' * 5000}true'", "4:15: p: require: it is nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_have_a_line_and_a_column(require, expected):
    config = f"policies:\n  - id: p\n    for: workload\n    require: {require}\n"
    with pytest.raises(UsageError) as raised:
        rules_for(project_of({".podfit.yaml": config, "a.yaml": WEB}).settings)
    assert str(raised.value).startswith(f".podfit.yaml:{expected}")


def test_a_policy_cannot_take_the_id_of_a_rule():
    config = "policies:\n  - {id: missing-toleration, for: pool, require: 'true'}\n"
    with pytest.raises(UsageError, match=r"\.podfit.yaml:2:6: .*is the id of a rule"):
        rules_for(project_of({".podfit.yaml": config, "a.yaml": WEB}).settings)

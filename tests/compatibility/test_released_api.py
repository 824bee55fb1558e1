"""`released_api.txt` has each public member and parameter of `podfit.api` as first released. Never edit it."""

import inspect
import re
from dataclasses import fields, is_dataclass
from itertools import zip_longest
from pathlib import Path

import pytest

from podfit import api
from podfit.api.aliases import _PRESENT_NAME
from podfit_rules.helpers.examples import apart, budget, documents, node, workload
from tests.support.analysis import graph_of

RELEASED = Path(__file__).with_name("released_api.txt")


def members(item):
    """The public names of a class or a module."""
    if inspect.ismodule(item):
        own = re.findall(r"^(?:def |class )?(\w+)", inspect.getsource(item), flags=re.MULTILINE)
        return {name for name in own if not name.startswith("_") and hasattr(item, name)}
    ours = [base for base in item.__mro__ if base.__module__.startswith("podfit.")]
    names = {name for base in ours for name in (*vars(base), *vars(base).get("__annotations__", ()))}
    for base in ours:
        for targets in re.findall(
            r"^ +((?:self\.\w+(?:, )?)+)(?::.*)? = ", inspect.getsource(base), flags=re.MULTILINE
        ):
            names.update(re.findall(r"self\.(\w+)", targets))
    return {name for name in names if not name.startswith("_")}


def parameters(item):
    """In order, without `self`; None for what is not called."""
    if inspect.isclass(item) and is_dataclass(item):
        return [each.name for each in fields(item) if each.init]
    if inspect.isclass(item) and item.__module__.startswith("podfit.") and not issubclass(item, int):
        item = item.__new__ if issubclass(item, tuple) else item.__init__
    if not inspect.isfunction(item):
        return None
    return [name for name in inspect.signature(item).parameters if name not in ("self", "cls", "_cls")]


def surface(item, path):
    """Lines such as `Graph.pools` and `Graph.verdict(workload, pool)`."""
    names = parameters(item)
    yield path if names is None else f"{path}({', '.join(names)})"
    if inspect.ismodule(item) or (inspect.isclass(item) and item.__module__.startswith("podfit.")):
        for name in sorted(members(item)):
            yield from surface(getattr(item, name, None), f"{path}.{name}")


def test_every_released_member_and_parameter_is_still_there():
    broken = []
    for line in RELEASED.read_text().splitlines():
        path, _, released = line.rstrip(")").partition("(")
        *owners, name = path.split(".")
        owner = api
        for step in owners:
            owner = getattr(owner, step)
        if not (hasattr(owner, name) or name in members(owner)):
            broken.append(line)
        elif released:
            item = getattr(owner, name)
            # Parameters may be added at the end. A renamed one keeps its place, and its former keyword.
            pairs = zip_longest(released.split(", "), parameters(item) or ())
            renamed = [former for former, present in pairs if former not in (None, present)]
            if not all(takes_former_keyword(item, former) for former in renamed):
                broken.append(f"{line} is now {parameters(item)}")
    assert broken == []


def takes_former_keyword(function, name):
    with pytest.raises(TypeError) as error:
        function(**{name: None})
    return "unexpected keyword" not in str(error.value) and _PRESENT_NAME.get(name) in (parameters(function) or ())


def test_a_rule_written_with_the_released_names_runs():
    guard = budget("web", "minAvailable: 1")
    graph = graph_of(documents(node("a"), workload("web", apart("db", "podAffinity")), workload("db"), guard))
    web, db = graph.workloads
    (site,), (pool,), (protector,) = graph.sites, graph.pools, graph.cluster.all(api.Budget)
    assert graph.reach(web).on(site=site).site is site
    assert graph.directory.scope.meets(web.meta, db.meta)
    assert graph.directory.scope.sight(web.meta) == frozenset()
    assert api.company.hosts_of(graph, web) == {db: api.YES}
    assert api.Leftovers(graph, {db: 1}).squeeze(web, 1) is None
    assert set(graph.network.edges(data="relation")) == {
        (web, pool, "reaches"),
        (db, pool, "reaches"),
        (protector, web, "protects"),
    }

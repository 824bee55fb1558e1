"""Damages sound repositories at random, and takes each through the rules and every report.

For a long run: python -m tests.robustness.mutation FIRST_SEED COUNT
"""

import json
import random
import sys
import traceback
from contextlib import suppress
from copy import deepcopy
from functools import cache

from podfit import report
from podfit.engine.check import check
from podfit.engine.drills import rehearse_events
from podfit.model.settings import UsageError
from podfit.report import pools
from podfit.report.explain import explain_pool, explain_workload
from podfit.report.graph import dot, html, mermaid
from podfit.report.graph import json as graph_json
from podfit.report.graph import text as graph_text
from podfit.report.simulation import json as simulation_json
from podfit.report.simulation import text as simulation_text
from podfit.simulation.events import Script
from podfit.sources.yaml.composer import ParseError, compose
from podfit.sources.yaml.splitting import split
from podfit_rules import RULES
from podfit_rules.helpers.examples import LIMITS, documents, workload
from tests.readers.pools import samples
from tests.robustness import samples as objects
from tests.support.analysis import example_files, project_of
from tests.support.repository import ROOT

ODD = [
    *(None, True, False, 0, 1, -1, 2**31 - 1, -(2**63), 10**19, 10**30, 1.5, 1e300, 1e-300),
    *("", " ", "x", "0", "-1", "²", "٣", "-", ":=,", "{", "*", "(", "/", "a/b/c", "\0", "\n", "\x1b[2J", "a\ud800"),
    *("0%", "100%", "999999999%", "1e999999999", "1n", "8Ei", "9" * 5000, "${X}", "<name>", "1.5.0"),
    *([], [None], [[]], [""], [1, {}], ["${X}"], ["9" * 5000], [{}], [{"key": []}]),
    *({}, {"x": None}, {"": ""}, {"1": 2}, {"${K}": "${V}"}, {"name": {"key": []}}, {"cpu": 0}),
]


@cache
def repositories():
    """Each is a mapping of file names to their documents."""
    texts = [text for rule in RULES for text in (rule.text.bad, rule.text.good) if text]
    texts += [documents(text, workload("web", container=LIMITS)) for text in samples.ALL.values()]
    sound = [*map(example_files, texts), *[example_files(objects.EVERY_KIND)] * 10]
    for folder in ("spillover", "rollout-freeze/broken", "fragmentation/broken", "small-node/broken"):
        sound += [{path.name: path.read_text() for path in sorted((ROOT / "examples" / folder).glob("*.yaml"))}] * 3
    parsed = []
    for files in sound:
        with suppress(ParseError):
            parsed.append({name: _documents(text) for name, text in files.items() if name.endswith(".yaml")})
    return [files for files in parsed if any(files.values())]


def _documents(text):
    return [data for part, _ in split(text) if (data := compose(part, stand_ins=False))]


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def damaged(seed):
    chance = random.Random(seed)
    files = deepcopy(chance.choice(repositories()))
    for _ in range(chance.choice((1, 1, 2, 4))):
        if places := [place for objects in files.values() for place in _places(objects)]:
            _damage(chance, places)
    return files


def _damage(chance, places):
    (parent, key), (donor, other) = chance.choice(places), chance.choice(places)
    match chance.randrange(10):
        case 0:
            del parent[key]
        case 1:
            parent[key] = deepcopy(donor[other])
        case 2 if isinstance(parent, list):
            parent.append(deepcopy(parent[key]))
        case 2:
            parent[chance.choice((str(other), "${K}", "", key.title()))] = parent.pop(key)
        case 3 | 4:
            parent[key] = deepcopy(chance.choice([odd for odd in ODD if type(odd) is type(parent[key])]))
        case _:
            parent[key] = deepcopy(chance.choice(ODD))


def run_everything(files):
    """Whether it got as far as the reports. Only a mistake in the configuration, or no object at all, may stop it."""
    try:
        project = project_of(files)
        found = check(project)
    except UsageError:
        return False
    assert all(result.place.span.line >= 1 for result in found.results)
    outputs = [report.render(found, name, notes=True) for name in report.FORMATS]
    outputs += [pools.render([graph.cluster for graph in project.graphs], name) for name in pools.FORMATS]
    outputs += [module.render(project) for module in (graph_text, graph_json, dot, mermaid, html)]
    for graph in project.graphs:
        outputs += [explain_workload(graph, each, False) for each in graph.workloads[:3]]
        outputs += [explain_pool(graph, each, False) for each in graph.pools[:3]]
    with suppress(UsageError):
        rehearsed = rehearse_events(project.graphs, Script(peak=True), ("zone", "pool"))
        outputs += [simulation_text.render(rehearsed, whole=False, colour=False), simulation_json.render(rehearsed)]
    assert not any("\x1b" in text or "\0" in text for text in outputs), "a control character is not spelt out"
    return True


def main(first, count):
    reached = failed = 0
    for seed in range(first, first + count):
        try:
            reached += run_everything(damaged(seed))
        except Exception:
            failed += 1
            print(f"seed {seed}:", traceback.format_exc(limit=-4), file=sys.stderr)
    print(json.dumps({"reached": reached, "failed": failed}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""Reads inline YAML into an inventory, and looks into its pools."""

from textwrap import dedent

from podfit.model.labels.values import ValueSet
from podfit.model.meta import Unit
from podfit.model.quantity import format_quantity
from podfit.model.settings import ClusterSettings, Stated
from podfit.readers.pools import read_inventory
from podfit.sources.documents import Loaded
from podfit.sources.yaml.manifests import parse_manifests


def load(*texts, files=None):
    loaded = Loaded()
    for name, text in (files or {"pools.yaml": "\n---\n".join(dedent(text).strip() for text in texts)}).items():
        loaded.add(parse_manifests(name, dedent(text).strip(), Unit(name.rpartition("/")[0]), {}))
    assert not loaded.unreadable
    return loaded


def inventory(*texts, files=None, **settings):
    result, findings = read_inventory(load(*texts, files=files), ClusterSettings(**settings))
    assert [finding.message for finding in findings] == []
    return result


def pools(*texts, **options):
    return {pool.name: pool for pool in inventory(*texts, **options).pools}


def only(*texts, **options):
    (pool,) = inventory(*texts, **options).pools
    return pool


def configured(*entries):
    documents = load(*(f"{{apiVersion: x, kind: Holder, pool: {entry}}}" for entry in entries)).documents
    return tuple(Stated(document.data["pool"], document.ref.child("pool")) for document in documents)


def has(pool, key, value):
    """The verdict on `key=value`, leaving the machine types aside."""
    return str(pool.label(key).admits(ValueSet.of(value)))


def taints(pool):
    return [str(taint) for taint in pool.taints]


def bounds(pool):
    return pool.size.minimum, pool.size.maximum


def types(pool):
    return sorted(machine.name for machine in pool.machines.types)


def offered(pool, *resources):
    (machine,) = pool.machines.types
    amounts = ((name, machine.offers(name)) for name in resources)
    return tuple(None if amount is None else format_quantity(name, amount) for name, amount in amounts)


def line(ref):
    return ref.span().text.strip()

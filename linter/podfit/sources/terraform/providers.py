"""Which of a root module's clusters a resource deploys to, by what its provider refers to."""

import re
from collections.abc import Sequence

from podfit.sources.terraform.evaluation.scopes import Instance
from podfit.sources.terraform.hcl.syntax import Block
from podfit.sources.terraform.modules import Module

_PROVIDER = re.compile(r'^provider\s+"?(kubernetes|helm|kubectl)"?\s*\{(?:[^\n]*\}$|.*?^\})', re.MULTILINE | re.DOTALL)
_ALIAS = re.compile(r'\balias\s*=\s*"([\w-]+)"')
_INDIRECT = re.compile(r"\b(data\.\w+\.[\w-]+|local\.[\w-]+)")
_PASSED = re.compile(r"([a-z]+(?:\.[\w-]+)?)\s*=\s*([a-z]+(?:\.[\w-]+)?)")
_INDEX = re.compile(r"\[[^\]]*\]")


def provider_texts(module: Module) -> dict[str, str]:
    """By `helm` or `helm.alias`: the block, followed by the data sources and locals that it uses."""
    found = {}
    for block in (each for source in module.sources for each in _PROVIDER.finditer(source.text)):
        texts, seen = [block[0]], set[str]()
        for text in texts:
            for name in sorted(set(_INDIRECT.findall(text)) - seen):
                seen.add(name)
                data, local = module.blocks.get(tuple(name.split("."))), module.locals.get(name.partition(".")[2])
                texts += (each.place.text for each in (data.body.entries if data else [local] if local else ()))
        found[".".join((block[1], *_ALIAS.findall(block[0])[:1]))] = "\n".join(texts)
    return found


class Providers:
    def __init__(self, root: Module) -> None:
        self._texts = provider_texts(root)
        self._passed: dict[Instance, dict[str, str]] = {}

    def pass_on(self, call: Block, caller: Instance, callee: Instance) -> None:
        own = self._passed.get(caller, {})
        stated = _PASSED.findall(call.body.named["providers"].place.text) if "providers" in call.body.named else ()
        self._passed[callee] = own | {inner: own.get(outer, outer) for inner, outer in stated}

    def name(self, resource: Block, instance: Instance) -> str:
        """As the root module calls it."""
        stated = resource.body.named.get("provider")
        name = stated.place.text.partition("=")[2].strip(' "') if stated else resource.labels[0].partition("_")[0]
        return self._passed.get(instance, {}).get(name, name)

    def is_one_of_several(self, name: str) -> bool:
        kind = name.partition(".")[0]
        return "." in name and sum(each.partition(".")[0] == kind for each in self._texts) > 1

    def cluster_of(self, provider: str, address: str, clusters: Sequence[str]) -> str:
        """The one that the provider refers to, or else the one that the resource shares a module call with."""
        text = _INDEX.sub("", self._texts.get(provider, ""))

        def head(each: str) -> str:
            return ".".join(_INDEX.sub("", each).split(".")[:2])

        named = [each for each in clusters if re.search(rf"(?<![\w.]){re.escape(head(each))}\.", text)]
        beside = [
            each for each in clusters if each.startswith("module.") and address.split(".")[:2] == each.split(".")[:2]
        ]
        found = named or beside
        return found[0] if len(found) == 1 else ""

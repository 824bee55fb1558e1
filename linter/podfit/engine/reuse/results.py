"""Results in the cache, each with the reads that it rests on."""

import os
from collections.abc import Mapping
from datetime import date
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from podfit.engine.packs import OWN_PACK, installed_packs
from podfit.engine.request import Request
from podfit.model.reporting.bare_urls import with_bare_urls
from podfit.sources.files import disk
from podfit.sources.files.cache import Cache, code_digest
from podfit.sources.files.locations import repository_root, store_folder
from podfit.sources.renderers.environment import version_variables


def is_repeatable(request: Request) -> bool:
    """Whether the files settle the result. Another rule pack may read anything, and downloads come from outside."""
    if request.stdin is not None or request.overrides or request.allow_remote:
        return False
    return [pack.module for pack in installed_packs()] == [OWN_PACK]


def _names_credentials(reads: disk.Reads) -> bool:
    """A reference that may be a file or a URL is first looked for on disk, login and all."""
    return any("://" in part and with_bare_urls(part) != part for question in reads for part in question)


class KeptResults:
    def __init__(self, request: Request) -> None:
        """For a request that `is_repeatable`."""
        cwd = request.cwd.resolve()
        self._cache = Cache(repository_root(cwd) or cwd, enabled=request.use_cache)
        self._request = request
        self._ask = cache(lambda question: disk.ask_again(question, request.memo))

    @property
    def is_on(self) -> bool:
        return self._cache.folder is not None

    def get(self, name: str, former: Mapping[str, str] = {}) -> tuple[Any, disk.Reads] | None:
        """None unless each of its reads still gives the same answer, or read a file at its `former` digest."""
        entry = self._cache.get("result", self._key(name)) if self.is_on else None
        if entry is None:
            return None
        reads: dict[disk.Question, Any] = {}
        for *parts, then in entry["reads"]:
            now = reads[tuple(parts)] = self._ask(tuple(parts))
            if now != then and (parts[0], former.get(parts[1])) != (disk.content.__name__, then):
                return None
        return entry["value"], reads

    def put(self, name: str, value: object, reads: disk.Reads) -> None:
        if self.is_on and disk.is_repeatable(reads) and not _names_credentials(reads):
            rows = [(*question, answer) for question, answer in reads.items()]
            self._cache.put("result", self._key(name), {"value": value, "reads": rows})

    def _key(self, name: str) -> bytes:
        request, rules = self._request, find_spec(OWN_PACK)
        asked = (request.cwd, request.paths, request.cluster, request.config, request.allow_exec)
        code = code_digest(Path(str(rules and rules.origin)).parent)
        # Waivers expire, so a result lasts a day at most.
        return os.fsencode(repr((name, asked, store_folder(), version_variables(), code, date.today())))

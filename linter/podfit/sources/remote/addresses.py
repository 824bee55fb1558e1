"""Where a chart or a Kustomize base is downloaded from. An address prints without its credentials."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import parse_qs

from podfit.model.reporting.bare_urls import with_bare_urls
from podfit.sources.remote.urls import Url, parse_url

_GIT_HOSTS = re.compile(r"(?:https?://)?(?:www\.)?(?:github\.com|gitlab\.com|bitbucket\.org)[/:]", re.IGNORECASE)
_HOST = re.compile(r"[a-z][a-z0-9+.-]*://[^/]+/|[^/:]+[:/]", re.IGNORECASE)


@dataclass(frozen=True)
class ChartAddress:
    """A packed chart in an index repository or an OCI registry."""

    repository: str = field(repr=False)
    """`https://HOST/PATH`, or `oci://HOST/PATH` without the chart's name."""
    name: str
    version: str = ""
    """A version, a tag or a semver range. Empty is the newest."""
    digest: str = ""
    """Of the OCI manifest. It outranks `version`."""
    insecure: bool = False
    """The registry speaks plain HTTP."""
    tag_pattern: str = ""
    """A range is met only by the tags that match it."""

    @cached_property
    def url(self) -> Url | None:
        repository = parse_url(self.repository)
        return repository and repository.child(self.name)

    @property
    def location(self) -> str:
        return str(self.url or f"{with_bare_urls(self.repository)}/{self.name}")

    def __str__(self) -> str:
        return f"{self.location} {self.digest or self.version}".strip()


@dataclass(frozen=True)
class GitAddress:
    """A folder or file in a Git repository."""

    repository: str = field(repr=False)
    revision: str = ""
    """A branch, tag, commit or range of tags. Empty is the default branch."""
    path: str = ""
    is_range: bool = False
    """Only the deployer can say: a branch may be called `1.x`."""

    @cached_property
    def url(self) -> Url | None:
        return parse_url(self.repository)

    @property
    def location(self) -> str:
        return str(self.url or with_bare_urls(self.repository))

    def __str__(self) -> str:
        return f"{self.location}{f'//{self.path}' if self.path else ''} {self.revision}".strip()


@dataclass(frozen=True)
class FileAddress:
    """One file on a web server."""

    written: str = field(repr=False)

    @cached_property
    def url(self) -> Url | None:
        return parse_url(self.written)

    @property
    def location(self) -> str:
        return str(self.url or with_bare_urls(self.written))

    def __str__(self) -> str:
        return self.location


Address = ChartAddress | GitAddress | FileAddress


def chart_address(
    repository: str, name: str = "", version: str = "", *, digest: str = "", insecure: bool = False
) -> ChartAddress | None:
    """None if helm could not download it. A repository without a scheme is an OCI registry, as in Argo CD.

    Without a `name`, an OCI repository's last part is the chart.
    """
    repository = repository.rstrip("/")
    if not repository or re.search(r"\$[{(]|\{\{|\s", repository + name) or repository.startswith(("@", "alias:")):
        return None
    if repository.startswith(("http://", "https://")):
        return ChartAddress(repository, name, version) if name else None
    registry = repository.removeprefix("oci://")
    if version.startswith("sha256:"):
        version, digest = "", version
    whole, _, pinned = f"{registry}/{name}".rstrip("/").partition("@sha256:")
    folder, _, last = whole.rpartition("/")
    if "://" in registry or not folder or ("@" in last and parse_url(f"oci://{whole}") is None):
        return None
    name, _, tag = last.partition(":")
    return ChartAddress(f"oci://{folder}", name, version or tag, digest or (pinned and f"sha256:{pinned}"), insecure)


def base_addresses(entry: str) -> tuple[GitAddress | FileAddress, ...]:
    """What a remote entry of a kustomization may be. Kustomize asks for a file first, and else clones."""
    url = entry.partition("?")[0]
    is_file = url.endswith((".yaml", ".yml", ".json")) or "/releases/" in url
    if not url.startswith(("http://", "https://")) or re.search(r"[^:]//|\.git(?:/|$)|_git/", url):
        return (repository_address(entry),)
    if is_file and "ref=" not in entry:
        return (FileAddress(entry),)
    is_clone = _GIT_HOSTS.match(url) and not (is_file or "/api/" in url or "/raw" in url)
    return (repository_address(entry),) if is_clone else (FileAddress(entry), repository_address(entry))


def repository_address(entry: str) -> GitAddress | FileAddress:
    """Split as kustomize splits it."""
    if "://" in entry and "@" in entry and parse_url(entry.removeprefix("git::")) is None:
        # Cut into parts, a password could not be told from the rest.
        return FileAddress(entry)
    url, _, query = entry.removeprefix("git::").partition("?")
    options = parse_qs(query)
    revision = next(iter(options.get("ref") or options.get("version") or ()), "")
    host = match[0] if (match := _HOST.match(url)) else ""
    rest = url.removeprefix(host)
    parts = re.fullmatch(r"(.*?_git/[^/]+)/*(.*)|(.*?)//(.*)|(.*?\.git)(?:/(.*))?|([^/]+/[^/]+)/?(.*)|(.*)", rest)
    repository, path, *_ = (*(each for each in (parts.groups() if parts else ()) if each is not None), "", "")
    if "://" not in host and "@" not in host:
        host = f"https://{host[:-1]}/"
    return GitAddress(host + repository, revision, path.strip("/"))

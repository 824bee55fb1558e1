"""The one reading of a URL. What is allowed, asked for, stored and printed is built from its parts."""

import re
from dataclasses import dataclass, field, replace
from string import punctuation
from urllib.parse import quote, unquote, urlsplit

DEFAULT_PORTS = {"http": 80, "https": 443, "oci": 443, "ssh": 22, "git": 9418}
_SCP_LIKE = re.compile(r"([^/:@]+@[^/:@]+):(.*)")
_HOST = re.compile(r"\w[\w.-]*|[0-9a-f]*:[0-9a-f:.]+", re.ASCII)
_SSH_USER = re.compile(r"(?:\w[\w.+@-]*)?", re.ASCII)


@dataclass(frozen=True)
class Url:
    """As text, it has no login and no query, since either may be a secret."""

    scheme: str
    host: str
    port: int | None = None
    path: str = ""
    query: str = field(default="", repr=False)
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    is_scp_like: bool = False
    """Git's `user@host:path`, whose path starts in the user's home."""

    @property
    def authority(self) -> str:
        return (f"[{self.host}]" if ":" in self.host else self.host) + (f":{self.port}" if self.port else "")

    @property
    def origin(self) -> tuple[str, str, int]:
        return self.scheme, self.host, self.port or DEFAULT_PORTS[self.scheme]

    @property
    def is_loopback(self) -> bool:
        return self.host in ("localhost", "127.0.0.1", "::1")

    @property
    def for_web(self) -> str:
        url = f"{self.scheme}://{self.authority}{_escaped(self.path)}"
        # A signature may cover the query as it is spelt.
        return f"{url}?{quote(self.query, safe=punctuation, errors='replace')}" if self.query else url

    @property
    def for_git(self) -> str:
        if self.is_scp_like:
            return str(self)
        login = quote(self.user, safe="") + (f":{quote(self.password, safe='')}" if self.password else "")
        return f"{self.scheme}://{login and f'{login}@'}{self.authority}{_escaped(self.path)}"

    def child(self, name: str) -> "Url":
        return replace(self, path=f"{self.path.rstrip('/')}/{name}")

    def __str__(self) -> str:
        if self.is_scp_like:
            return f"{self.user}@{self.host}:{self.path}"
        return f"{self.scheme}://{self.authority}{self.path}"


def _escaped(part: str) -> str:
    return quote(part, safe="/%:@!$&'()*+,;=", errors="replace")


def parse_url(text: str) -> Url | None:
    """None if it names no host to download from, or if git could take it to name another."""
    scp_like = _SCP_LIKE.fullmatch(text)
    try:
        parts = urlsplit(f"ssh://{scp_like[1]}" if scp_like else text)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return None
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    path = scp_like[2] if scp_like else parts.path
    if parts.scheme not in DEFAULT_PORTS or not _HOST.fullmatch(host):
        return None
    # Git decodes these URLs before it splits them, and looks for a host in brackets anywhere in them.
    if parts.scheme in ("ssh", "git") and (password or not _SSH_USER.fullmatch(user) or "[" in unquote(path)):
        return None
    return Url(parts.scheme, host, port, path, parts.query, user, password, bool(scp_like))

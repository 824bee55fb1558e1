"""Takes the credentials out of the URLs in a text."""

import re
from collections.abc import Iterator

# The second form is a password with a bare `/`, `?` or `#`. No parser accepts it, so it ends up in error messages.
_LOGIN = re.compile(r"(?<=://)(?:[^/?#\s:\[\"]*:(?![0-9]+[/?#\s\"'])[^\s\"']{0,2000}|[^/?#\s\"]*)@")
_QUERY = re.compile(r"((?:://|\w\.\w+[/:])[^\s?\"']{0,2000})\?([^\s\"']*[^\s\"'.,:;)])")
_PARAMETER = re.compile(r"(?:[^&=]*=)?([^&]+)")
_VERSION = re.compile(r"(?:ref|version)=")
_SECRET = re.compile(r"[^=]*(?:token|key|secret|pass|pwd|sig|auth|cred|code|jwt)[^=]*=", re.IGNORECASE)


def url_secrets_in(text: str) -> Iterator[tuple[int, int]]:
    """Where each login and each query's value that `with_bare_urls` drops starts and ends."""
    yield from ((login.start(), login.end() - 1) for login in _LOGIN.finditer(text) if login[0] != "git@")
    for url in _QUERY.finditer(text) if "?" in text else ():
        parameters = _PARAMETER.finditer(text, *url.span(2))
        yield from (each.span(1) for each in parameters if not _VERSION.match(each[0]))


def with_bare_urls(text: str, *, keep_links: bool = False) -> str:
    """Drops each URL's user and password, and all of its query but the version.

    With `keep_links`, for text that may send its reader to a page, a parameter goes only if it is named as a secret.
    """

    def cleaned(url: re.Match[str]) -> str:
        kept = [each for each in url[2].split("&") if (not _SECRET.match(each) if keep_links else _VERSION.match(each))]
        return f"{url[1]}?{'&'.join(kept)}" if kept else url[1]

    text = _LOGIN.sub("", text) if "@" in text else text
    return _QUERY.sub(cleaned, text) if "?" in text else text


def is_url(reference: str) -> bool:
    """It has a scheme, or a query that may hold a credential."""
    return "://" in reference or with_bare_urls(reference) != reference

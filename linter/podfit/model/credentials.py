"""Tells a credential by its name, or by its place in an address."""

import re

HIDDEN = "***"

_NAME = (
    r"(?:passw(?:or)?d|passphrase|(?<![a-z])(?:pass|pwd?)|token|(?<!existing)(?<!pull)secret|credentials?|authorization"
    r"|(?:api|access|account|secret|private|license|encryption|signing)[-_]?key|connection[-_]?string|dsn)"
)
_ENDS_AS_NAME = re.compile(_NAME + "$", re.IGNORECASE)
_NO_VALUE = re.compile(r"\**|true|false|\$\{\w+\}")
_IN_TEXT = re.compile(
    r"://(?P<login>[^\s/\"']+)@"
    r"|[?&](?:sig|signature|key|sshkey|x-amz-signature)=(?P<signature>[^\s&\"']+)"
    r"|\b(?:bearer|basic) (?P<header>[\w+/.=-]{16,})"
    rf"|--[\w-]{{0,40}}{_NAME} (?P<flag>[^\s\"'-]\S*)"
    r"|PRIVATE KEY-----(?P<key>[^-]+)"
    rf"""|{_NAME}\\?["']?(?:[ \t]*=[ \t]*|:[ \t]+|:(?=\\?["']))"""
    r"""(?!\$[{(]|\{\{|(?:true|false|null)\b)(?:\\?"(?P<quoted>[^"\n]+)|'(?P<single>[^'\n]+)|(?P<plain>[^\s"'{\[\\]+))""",
    re.IGNORECASE,
)


def names_credential(name: str) -> bool:
    return _ENDS_AS_NAME.search(name) is not None


def credentials_in(text: str) -> list[tuple[int, int]]:
    """Where each starts and ends."""
    return [match.span(match.lastgroup or 0) for match in _IN_TEXT.finditer(text) if match["login"] != "git"]


def holds_credential(data: object, name: str = "") -> bool:
    """`data` is JSON, and `name` its key."""
    if isinstance(data, dict):
        named = ((data.get("name") if key == "value" else key, value) for key, value in data.items())
        return any(holds_credential(value, str(key)) for key, value in named)
    if isinstance(data, list):
        return any(holds_credential(item, name) for item in data)
    is_stated = isinstance(data, str) and not _NO_VALUE.fullmatch(data)
    return is_stated and (names_credential(name) or bool(credentials_in(str(data))))


def with_credentials_hidden(text: str) -> str:
    for start, end in reversed(credentials_in(text)):
        text = text[:start] + HIDDEN + text[end:]
    return text

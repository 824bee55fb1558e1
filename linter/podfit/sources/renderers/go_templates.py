"""The little that podfit does with Go templates itself. Helm or helmfile runs them."""

import re
from collections.abc import Callable, Iterator

_STRING = r""""(?:\\.|[^"\\\n])*"|`[^`]*`|'(?:\\.|[^'\\\n])*\'"""
_COMMENT = r"(?:-[ \t\r\n])?/\*"
# Possessive, so that `}}` inside a string never ends an action.
_ACTION = re.compile(rf"\{{\{{(?:{_COMMENT}.*?\*/)?(?:{_STRING}|(?!\}}\}}).)*+(?:\}}\}})?", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|(?:[ \t\r\n]-)?\}}\}}|[.$]?\w+|.", re.DOTALL)

Rewrite = Callable[[str, str], tuple[str, str] | None]
"""Takes a word and the action that it is in. Gives what replaces the word, and what follows its last argument."""


def actions(template: str) -> Iterator[str]:
    return (match[0] for match in _ACTION.finditer(template))


def actions_with_lines(template: str) -> Iterator[tuple[str, range]]:
    line, counted = 1, 0
    for match in _ACTION.finditer(template):
        line, counted = line + template.count("\n", counted, match.start()), match.start()
        yield match[0], range(line, line + match[0].count("\n") + 1)


def with_calls_rewritten(template: str, rewrite: Rewrite) -> str:
    """Lets `f a b` become `list a b | include "f"`, which also holds for a value that is piped into `f`."""

    def rewritten(action: str) -> str:
        if re.match(_COMMENT, action[2:]):
            return action
        tokens, endings = [], [""]
        for token in _TOKEN.findall(action):
            if token in ("|", ")") or token.lstrip(" \t\r\n-") == "}}":
                tokens.append(endings[-1])
                endings[-1:] = [] if token == ")" and len(endings) > 1 else [""]
            elif token == "(":
                endings.append("")
            elif found := rewrite(token, action):
                token, endings[-1] = found[0], found[1] + endings[-1]
            tokens.append(token)
        return "".join(tokens)

    return _ACTION.sub(lambda match: rewritten(match[0]), template)

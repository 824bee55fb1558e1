"""Names the usual causes of a syntax error that the parser's own words hide, most of them invisible in an editor."""

import re

_CAUSES = (
    (re.compile(r"^[ -]*\t[ \t]*[^\s#]"), "is indented with a tab, and YAML allows only spaces"),
    (re.compile(r"(?:^ *-?|^[^#\"']*:)[\u00a0\u2007\u202f]"), "has a no-break space where YAML needs a plain one"),
    (re.compile(r"^```"), "is a Markdown code fence"),
)


def likely_cause(text: str, line: int) -> str:
    """For an error on `line`, from 0. The parser often stops only on the line after the fault."""
    lines = text.split("\n", line + 1)
    for place, number in (("this line", line), ("the line above", line - 1)):
        for pattern, cause in _CAUSES:
            if number >= 0 and pattern.match(lines[number]):
                return f"{place} {cause}"
    return ""

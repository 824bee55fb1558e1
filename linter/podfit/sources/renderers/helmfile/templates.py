"""Runs a repository's templates with helmfile, and nothing else of the repository.

helmfile's own switch, HELMFILE_DISABLE_INSECURE_FEATURES, stops `exec`, `readFile` and remote files. It does not stop
hooks, `helmBinary`, `ref+` secrets, `fetchSecretValue`, `getHostByName`, or a values file outside the repository, and a
template can compute any of these. So helmfile is given one file, of podfit's making, which runs the templates and
then fails with their results, before anything has been read as a helmfile. Each function that reaches out of a
template is rewritten: it gives a stand-in, or it fails with a question that podfit answers on the next run.
"""

import json
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from podfit.model.credentials import with_credentials_hidden
from podfit.model.doubts import Remedy
from podfit.model.verdict import Unknown
from podfit.sources.files import disk
from podfit.sources.renderers import go_templates, process
from podfit.sources.renderers.shapes import as_yaml, descendants
from podfit.sources.renderers.tree import BuildError, RenderError, Tree

_ASKED = {"tpl": "", "readFile": "", "readDir": " | fromJson", "isFile": ' | eq "true"', "isDir": ' | eq "true"'}
"""The functions that podfit answers, and what turns its text into their result."""
_UNKNOWN = ("exec", "envExec", "fetchSecretValue", "getHostByName")
_UNCHANGED = ("expandSecretRefs", "expandenv")
_NEEDS_REWRITING = "|".join((*_ASKED, *_UNKNOWN, *_UNCHANGED, "requiredEnv", "env", "include", "template"))
_PRINTED_ENV = re.compile(r'\{\{-?\s*env\s+"\w+"\s*(?:\|\s*s?quote\s*)?-?\}\}')
_DECIDES = re.compile(
    r"(?<![\w.$\"-])(?:eq|ne|[lg][te]|int\d*|atoi|float64|add|sub|mul|div|split\w*|from\w+|b64dec|contains|has\w+|range"
    r"|ternary|(?:if|with)(?=.*[eE]xec))\s"
)
_MOST_RUNS = 300
_MOST_ERROR_CHARACTERS = 200
_FAILED = Remedy(
    "helmfile-template",
    "a helmfile template could not be run",
    "Name the cluster's helmfileEnvironment in .podfit.yaml, and give the variables that it needs under `variables`.",
)

_HELPERS = """
{{- define "podfit.ask" }}
  {{- $function := index . 0 }}{{ $text := index . 2 | toString }}
  {{- if or (ne $function "tpl") (regexMatch "%(guarded)s" $text) }}
    {{- $question := slice . 0 3 | toJson | b64enc }}{{ $answers := b64dec "%(answers)s" | fromJson }}
    {{- if not (hasKey $answers $question) }}{{ fail (print "podfit asks " $question) }}{{ end }}
    {{- $text = index $answers $question }}
  {{- end }}
  {{- if eq $function "tpl" }}{{ tpl $text (index . 3) }}{{ else }}{{ $text }}{{ end }}
{{- end }}
{{- define "podfit.env" }}{{ index (b64dec "%(variables)s" | fromJson) (last .) | default "" }}{{ end }}
{{- define "podfit.requiredEnv" }}{{ include "podfit.env" . | default (printf "$(%%s)" (last .)) }}{{ end }}
"""
_START = '{{ $results := list }}{{ $shared := b64dec "%s" | fromYaml }}\n'
_RUN = (
    '{{ $text := b64dec "%s" }}{{ $data := merge (b64dec "%s" | fromYaml) (deepCopy $shared) }}'
    '{{ $_ := set $data "StateValues" $data.Values }}{{ $_ := set $data.Environment "Values" $data.Values }}'
    "{{ $results = append $results (tpl $text $data) }}\n"
)
_END = '{{ fail (print "podfit has " (toJson $results | b64enc)) }}\nreleases: []\n'


class Template(NamedTuple):
    text: str
    folder: str
    """Where `readFile` starts, and where the `_*.tpl` helpers are."""
    release: Mapping[str, Any] | None = None


class Result(NamedTuple):
    text: str
    doubt: str = ""
    """Why helmfile might give another text."""


def run(
    tree: Tree, templates: Sequence[Template], environment: str, values: dict[Any, Any]
) -> list[Result | RenderError]:
    shared: dict[str, Any] = {"Values": values, "Environment": {"Name": environment, "KubeContext": ""}}
    shared |= dict.fromkeys(("Namespace", "KubeContext", "Chart"), "")
    outcomes = _with_helmfile(tree, {n: each for n, each in enumerate(templates) if "{{" in each.text}, shared)
    unknown = {str(path[-1]) for path, value in descendants(values) if isinstance(value, Unknown)}
    return [
        Result(outcome, _decided_blindly(each.text, unknown, tree.cluster.variables))
        if isinstance(outcome := outcomes.get(index, each.text), str)
        else RenderError(str(outcome), remedy=outcome.remedy or _FAILED)
        for index, each in enumerate(templates)
    ]


def _with_helmfile(tree: Tree, templates: dict[int, Template], shared: Any) -> dict[int, str | RenderError]:
    outcomes: dict[int, str | RenderError] = {}
    lines = {
        index: _RUN % (_encoded(_guarded(tree, each.text, each.folder)), _encoded(as_yaml({"Release": each.release})))
        for index, each in templates.items()
    }
    answers: dict[str, str] = {}
    try:
        for _ in range(_MOST_RUNS):
            if not lines:
                return outcomes
            said = _helmfile(tree, _START % _encoded(as_yaml(shared)) + "".join(lines.values()) + _END, answers)
            stop = re.search(r"stringTemplate:(\d+)", said)
            position = int(stop[1]) - 2 if stop else -1
            if position == len(lines) and (found := re.search(r"fail: podfit has (\S+)", said)):
                return outcomes | dict(zip(lines, json.loads(b64decode(found[1])), strict=True))
            asked = re.search(r"fail: podfit asks (\S+)", said)
            if not asked:
                # An error may quote any value.
                disk.mark_unrepeatable()
            if not 0 <= position < len(lines):
                raise RenderError(f"helmfile failed: {_cause(said)}")
            try:
                if not asked or asked[1] in answers:
                    raise BuildError(_cause(said))
                answers[asked[1]] = _answer(tree, asked[1])
            except RenderError as error:
                index = list(lines)[position]
                outcomes[index] = error
                del lines[index]
        raise RenderError(f"its templates read more than {_MOST_RUNS} files")
    except RenderError as error:
        return outcomes | dict.fromkeys(lines, error)


def _helmfile(tree: Tree, driver: str, answers: Mapping[str, str]) -> str:
    """What it says as it fails."""
    tables = {"answers": _encoded(json.dumps(answers)), "variables": _encoded(as_yaml(dict(tree.cluster.variables)))}
    files = {"helmfile.yaml.gotmpl": driver, "_podfit.tpl": _HELPERS % {"guarded": _NEEDS_REWRITING, **tables}}
    arguments = ("--file", f"{process.INPUT}/helmfile.yaml.gotmpl", "list", "--skip-charts")
    try:
        return process.run(tree, process.Command("helmfile", arguments, {k: v.encode() for k, v in files.items()}))
    except BuildError as error:
        return error.said


def _encoded(text: str) -> str:
    return b64encode(text.encode(errors="replace")).decode()


def _cause(said: str) -> str:
    cause = re.split(r"error calling \w+: |template: stringTemplate:[\d:]+ ", " ".join(said.split()))[-1]
    return with_credentials_hidden(cause.removeprefix('executing "stringTemplate" '))[:_MOST_ERROR_CHARACTERS]


def _guarded(tree: Tree, text: str, folder: str) -> str:
    helpers = (tree.text(path) for path in tree.matching(folder, "_*.tpl"))
    text += "".join(helpers) if re.search("include|template", text) else ""
    return go_templates.with_calls_rewritten(text, partial(_rewrite, tree.name(folder)))


def _rewrite(folder: str, word: str, action: str) -> tuple[str, str] | None:
    if word in _ASKED:
        return f'list "{word}" {json.dumps(folder)}', f' | include "podfit.ask"{_ASKED[word]}'
    if word in ("env", "requiredEnv"):
        # An unset `env` is empty, so that its `default` or `if` works as it would. One that is only printed is unknown.
        return "list", f' | include "podfit.{"requiredEnv" if _PRINTED_ENV.fullmatch(action) else word}"'
    if word in _UNKNOWN:
        return "list", f' | toString | printf "$({word})%.0s"'
    return ("list", " | last") if word in _UNCHANGED else None


def _answer(tree: Tree, question: str) -> str:
    try:
        function, name, argument = map(str, json.loads(b64decode(question)))
    except (ValueError, TypeError):
        raise RenderError("a template failed") from None
    folder = tree.resolve(str(tree.workspace.cwd), name)
    if folder and function == "tpl":
        return _guarded(tree, argument, folder)
    path = folder and tree.resolve(folder, argument)
    if not path:
        raise RenderError(f"{argument} is outside the repository")
    if function == "readDir":
        names = (each for each in disk.listdir(path) if not disk.isdir(os.path.join(path, each)))
        return json.dumps([os.path.normpath(os.path.join(argument, each)) for each in names])
    if function == "readFile":
        return tree.text(path)
    return json.dumps(disk.isdir(path) if function == "isDir" else disk.isfile(path))


def _decided_blindly(text: str, unknown: set[str], variables: Mapping[str, str]) -> str:
    """Whether it compares, parses or counts with a stand-in. `unknown` has the keys of state values that are one."""
    tainted = {f".{key}" for key in unknown} | set(_UNKNOWN)
    for action in go_templates.actions(text):
        unset = [name for name in re.findall(r'requiredEnv\s+"(\w+)"', action) if name not in variables]
        used = unset + [word for word in re.findall(r"[.$]?\w+", action) if word in tainted]
        if used and _DECIDES.search(action.replace("}}", " ").replace(")", " ")):
            return f"what it gives depends on {used[0]}, which is not known"
        if used:
            tainted.update(re.findall(r"(\$\w+)\s*:?=", action))
    return ""

"""Which files can deploy something, going by their names."""

import re

NEVER_READ = tuple(
    f".{suffix}"
    for suffix in """png jpg jpeg gif webp ico svg pdf mp4 mov woff woff2 ttf zip jar so exe parquet
    go java kt scala c h cc cpp rs rb php cs js jsx mjs ts tsx map css scss md rst html ipynb""".split()  # noqa: SIM905
)
"""Code and media. Only a chart, an overlay or a module that names such a file reads it."""
_PROSE_OR_DATA = re.compile(
    r"\.(?:md|mdx|rst|txt|adoc|html?|ipynb|csv|tsv|log|lock|sum|snap|golden|patch|diff|rego|xml|css|scss|map|min\.js"
    r"|svg|png|jpe?g|gif|webp|ico|pdf|mp4|mov|woff2?|ttf|zip|t?gz|jar|so|exe|parquet|drawio|excalidraw|tfstate"
    r"|schema\.(?:json|ya?ml)|example|sample|c|h|cc|cpp)$|(?:^|/)(?:[^/]*-lock\.\w+|\.podfit\.ya?ml|readme|changelog|license)$",
    re.IGNORECASE,
)
_FIXTURE = re.compile(
    r"(?:^|/)(?:vendor|node_modules|tests?|test[-_]?data|e2e|fixtures?|__\w+__|docs?|examples?|samples?)/"
    r"|(?:^|/)test_[^/]*\.py$|[._](?:test|spec|tftest)\.(?:go|py|[jt]s|hcl)$"
)


def is_prose_or_data(name: str) -> bool:
    return _PROSE_OR_DATA.search(name) is not None


def is_fixture(name: str) -> bool:
    """Unless something that podfit reads leads to it. `name` starts at a path that is checked."""
    return _FIXTURE.search(name) is not None

"""Kubernetes versions."""

import re
from typing import NamedTuple

_VERSION = re.compile(r"v?(1)\.([0-9]{1,3})(?![0-9])")


class Version(NamedTuple):
    """A minor release. It compares with a plain pair: `version >= (1, 30)`."""

    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


def parse_version(stated: object) -> Version | None:
    """From `1.31` or `v1.31.2-eks-94953ac`. Only text counts, since YAML reads a bare 1.30 as 1.3."""
    match = _VERSION.match(stated) if isinstance(stated, str) else None
    return Version(int(match[1]), int(match[2])) if match else None

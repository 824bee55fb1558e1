"""The credentials that `helm repo add` and `helm registry login` have saved."""

import base64
import json
import os
import ssl
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from podfit.sources.remote.programs import DownloadError, run
from podfit.sources.remote.urls import Url, parse_url
from podfit.sources.renderers.shapes import at, list_at, mapping_at, text_at, written_at
from podfit.sources.yaml.composer import ParseError, compose

DOCKER_HUB = "registry-1.docker.io"
IDENTITY_TOKEN = "<token>"
"""As the user, it makes the password an OAuth refresh token."""


@dataclass(frozen=True)
class Login:
    user: str = ""
    password: str = field(default="", repr=False)
    tls: ssl.SSLContext | None = None
    for_any_host: bool = False
    """Helm's `--pass-credentials`."""


class Logins:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch

    def for_repository(self, url: Url) -> Login:
        for entry in self._repositories:
            added = parse_url(text_at(entry, "url").rstrip("/"))
            if added and str(added) == str(url):
                user = url.user or written_at(entry, "username") or added.user
                password = url.password or written_at(entry, "password") or added.password
                return Login(user, password, _tls(entry), at(entry, "pass_credentials_all") is True)
        return Login(url.user, url.password)

    def for_registry(self, url: Url) -> Login:
        """Helm falls back on Docker's file, which has the same form."""
        if url.user or url.password:
            return Login(url.user, url.password)
        docker = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker", "config.json")
        server = "https://index.docker.io/v1/" if url.host == DOCKER_HUB else url.authority
        for file in (self._helm_file("HELM_REGISTRY_CONFIG"), docker):
            with suppress(OSError, ValueError, DownloadError):
                if (login := _saved_login(json.loads(file.read_bytes()), server)).password:
                    return login
        return Login()

    @cached_property
    def _repositories(self) -> list[Any]:
        with suppress(OSError, ParseError):
            text = self._helm_file("HELM_REPOSITORY_CONFIG").read_text("utf-8", "replace")
            return list(list_at(compose(text, stand_ins=False), "repositories"))
        return []

    def _helm_file(self, variable: str) -> Path:
        return Path(run("helm", "env", variable, folder=self._scratch).strip().rpartition("\n")[2])


def _tls(entry: Any) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=text_at(entry, "caFile") or None)
        if certificate := text_at(entry, "certFile"):
            context.load_cert_chain(certificate, text_at(entry, "keyFile") or None)
    except OSError as error:
        raise DownloadError(f"the certificates of `helm repo add` cannot be read: {error}") from None
    if at(entry, "insecure_skip_tls_verify") is True:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _saved_login(config: Any, server: str) -> Login:
    if helper := text_at(config, "credHelpers", server) or text_at(config, "credsStore"):
        answer = json.loads(run(f"docker-credential-{helper}", "get", stdin=server))
        return Login(text_at(answer, "Username"), text_at(answer, "Secret"))
    saved = mapping_at(config, "auths")
    entry = saved.get(server) or saved.get(f"https://{server}")
    if token := text_at(entry, "identitytoken"):
        return Login(IDENTITY_TOKEN, token)
    user, _, password = base64.b64decode(text_at(entry, "auth")).decode().partition(":")
    return Login(user or text_at(entry, "username"), password or text_at(entry, "password"))

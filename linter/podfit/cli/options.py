"""The options that commands share, and where their output goes."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from podfit.engine.request import Request
from podfit.model.settings import UsageError
from podfit.sources.files.writing import write_file
from podfit.sources.limits import MAX_FILE_BYTES

FILE = click.Path(dir_okay=False, path_type=Path)
output_option = click.option("--output", type=FILE, help="Write to this file, not to standard output.")
colour_option = click.option(
    "--color", "colour", type=click.Choice(["auto", "always", "never"]), default="auto", help="Default: on a terminal."
)


def inputs(function: Callable[..., None]) -> Callable[..., None]:
    """Adds the paths and the options that say how to read them, and passes them on as `request`."""

    @click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(allow_dash=True, readable=False))
    @click.option("--cluster", metavar="NAME", help="Only this cluster of the configuration.")
    @click.option("--config", type=FILE, help="The configuration. Default: the nearest .podfit.yaml.")
    @click.option("--allow-remote", is_flag=True, help="Let Kustomize and Helm download remote bases and charts.")
    @click.option("--allow-exec", is_flag=True, help="Run the configuration's `render:` commands.")
    @click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
    @wraps(function)
    def with_request(
        paths: tuple[str, ...],
        cluster: str | None,
        config: Path | None,
        allow_remote: bool,
        allow_exec: bool,
        no_cache: bool,
        **rest: Any,
    ) -> None:
        files = tuple(Path(path) for path in paths or (".",) if path != "-")
        stdin = _read_stdin() if "-" in paths else None
        function(
            request=Request(files, stdin, cluster, config, allow_remote, not no_cache, allow_exec=allow_exec), **rest
        )

    return with_request


def _read_stdin() -> bytes | Path:
    from podfit.sources.yaml.dumps import spooled

    content = click.get_current_context().with_resource(spooled(sys.stdin.buffer)) if sys.stdin else b""
    if isinstance(content, Path):
        return content
    if len(content) > MAX_FILE_BYTES:
        raise UsageError(f"standard input is larger than {MAX_FILE_BYTES // 2**20} MiB, and is no dump from kubectl")
    # In `kubectl get ... | podfit check - pools/`, a kubectl that fails must not turn into a pass.
    if not content.strip():
        raise UsageError("standard input is empty")
    return content


def emit(text: str, output: Path | None = None) -> None:
    if output is None or str(output) == "-":
        click.echo(text, nl=False, color=True)
    else:
        write_file(output, text.encode(errors="backslashreplace"), atomic=False)

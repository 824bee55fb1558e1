"""What to say when podfit could not run."""

import os
import traceback

from podfit.model.reporting.bare_urls import with_bare_urls
from podfit.model.settings import UsageError
from podfit.report.escaping import lines_for_terminal


def explain_failure(error: Exception) -> str:
    return lines_for_terminal(with_bare_urls(_explanation(error)))


def _explanation(error: Exception) -> str:
    if isinstance(error, UsageError):
        return f"podfit: {error}"
    if isinstance(error, MemoryError) or isinstance(error.__cause__, MemoryError):
        return "podfit: out of memory. Nothing has passed."
    if os.environ.get("PODFIT_DEBUG"):
        return "".join(traceback.format_exception(error))
    return (
        f"podfit: internal error: {type(error).__name__}: {error}\n"
        "Nothing has passed. Run it again with PODFIT_DEBUG=1 for a traceback to report."
    )

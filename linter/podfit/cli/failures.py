"""What to say when podfit could not run."""

import os
import traceback

from podfit.model.settings import UsageError
from podfit.report.escaping import lines_for_terminal


def explain_failure(error: Exception) -> str:
    if isinstance(error, UsageError):
        return lines_for_terminal(f"podfit: {error}")
    if isinstance(error, MemoryError) or isinstance(error.__cause__, MemoryError):
        return "podfit: out of memory. Nothing has passed."
    if os.environ.get("PODFIT_DEBUG"):
        return lines_for_terminal("".join(traceback.format_exception(error)))
    return lines_for_terminal(
        f"podfit: internal error: {type(error).__name__}: {error}\n"
        "Nothing has passed. Run it again with PODFIT_DEBUG=1 for a traceback to report."
    )

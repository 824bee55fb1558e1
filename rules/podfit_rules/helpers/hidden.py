"""For a finding that says an object is missing."""

from podfit.api import Doubt

MAY_BE_HIDDEN = (Doubt("unresolved", "Something that podfit could not read may define it.", likely=True),)

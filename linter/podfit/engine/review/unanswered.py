"""What a change touches and no program could render. Neither side of it was seen, so nothing vouches for the change."""

from pathlib import Path

from podfit.engine.project import Project
from podfit.engine.review.base import Base
from podfit.model.doubts import Doubt


def unanswered(base: Base, now: Project) -> tuple[Doubt, ...]:
    then, today = _failures(base.project), _failures(now)
    causes = {each.remedy for each in today.values()}
    dropped = _reached(base.project) - _reached(now)

    def is_mended(former: Doubt) -> bool:
        """It renders since the change, and no pool can have been lost on the way."""
        is_gone = base.changes.name_now(former.file) is None or any(
            Path(e).is_relative_to(former.file) for e in dropped
        )
        may_lose_pools = former.hides_nodes and base.changes.diff(former.file).hunks
        return not (former.remedy in causes or is_gone or may_lose_pools)

    changed = [each for key, each in today.items() if key not in then]
    return tuple(changed or (each for key, each in then.items() if key not in today and not is_mended(each)))


def _failures(project: Project) -> dict[tuple[str, str], Doubt]:
    return {(one.name, each.inputs): each for one in project.summaries for each in one.skipped if each.inputs}


def _reached(project: Project) -> set[str]:
    return {file for cluster in project.summaries for file in cluster.reached}

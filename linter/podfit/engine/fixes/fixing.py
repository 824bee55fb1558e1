"""Applies fixes in memory, and keeps only those that a second check confirms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from podfit.engine.fixes.fixed_files import FileChange, Files, write_changes
from podfit.model.grouping import grouped
from podfit.model.location import KeyPath
from podfit.model.reporting.findings import Edit, Severity
from podfit.model.reporting.results import Report, Result
from podfit.sources.editing.edits import NotEditableError, apply_edits
from podfit.sources.yaml.positions import YamlOrigin

Check = Callable[[Mapping[str, bytes]], Report]
"""Runs the whole check again, with some files, by their names in output, replaced."""

_MOST_ROUNDS = 20
_SMALL_GROUP = 8


@dataclass(frozen=True)
class Fixed:
    report: Report
    """What is left once the changes are made."""
    applied: tuple[str, ...]
    """`FILE: what was done`, for each fix."""
    declined: tuple[str, ...]
    """`FILE: what was not done: why`, for each fix that was on offer and still is."""
    changes: tuple[FileChange, ...]

    def diff(self) -> str:
        """Unified, for `git apply` in the working directory."""
        return "".join(change.diff() for change in self.changes)

    def write(self) -> None:
        """Raises `UsageError`, and writes nothing, if a file has changed since it was read."""
        write_changes(self.changes)


@dataclass(frozen=True, eq=False)
class _Offer:
    """One fix, with every result that asks for it: clusters and overlays can share a file."""

    description: str
    edits: tuple[Edit, ...]
    results: list[Result]


def fix(check: Check, report: Report, cwd: Path, *, unsafe: bool, wider: Check | None = None) -> Fixed:
    """`report` is what `check({})` gives. Nothing is written until `Fixed.write`.

    Where `check` leaves out clusters, which may share its files, `wider` checks them all.
    """
    files = Files(cwd)
    contents: dict[str, bytes] = {}
    applied: list[str] = []
    declined: dict[str, str] = {}
    for _ in range(_MOST_ROUNDS):
        attempt = _Round(check, wider, report, files, contents)
        waiting = _offers(report, unsafe, attempt.declined)
        while waiting and not attempt.kept:
            batch = _independent(waiting)
            attempt.keep_what_works([offer for offer in batch if attempt.is_editable(offer)])
            tried = set(batch)
            waiting = [offer for offer in waiting if offer not in tried]
        declined = attempt.declined
        if not attempt.kept:
            break
        report, contents = attempt.report, attempt.contents
        applied += (offer.description for offer in attempt.kept)
    refusals = sorted(f"{description}: {reason}" for description, reason in declined.items())
    return Fixed(report, tuple(sorted(applied)), tuple(refusals), files.changes(contents))


def _offers(report: Report, unsafe: bool, declined: dict[str, str]) -> list[_Offer]:
    """The fixes that lead to plain files. The others go into `declined`."""
    offers: dict[object, _Offer] = {}
    for result in report.results:
        offered = result.finding.fix
        if offered is None or not offered.edits or not (offered.safe or unsafe):
            continue
        refs = [edit.ref.origin.literal(edit.ref.path) for edit in offered.edits]
        edits = tuple(replace(edit, ref=ref) for edit, ref in zip(offered.edits, refs, strict=True) if ref)
        if len(edits) < len(refs):
            declined[f"{result.place.span.file}: {offered.description}"] = "no one plain file is sure to set this field"
            continue
        identity = tuple((_place(edit), edit.action, repr(edit.value)) for edit in edits)
        offer = _Offer(f"{edits[0].ref.origin.file}: {offered.description}", edits, [])
        offers.setdefault(identity, offer).results.append(result)
    return list(offers.values())


def _place(edit: Edit) -> KeyPath:
    origin = edit.ref.origin
    return (origin.file, origin.first_line if isinstance(origin, YamlOrigin) else 0, *edit.ref.path)


def _independent(offers: Sequence[_Offer]) -> list[_Offer]:
    """Those that touch no field, and no part of a field, that an earlier one does."""
    touched: set[KeyPath] = set()
    above: set[KeyPath] = set()
    batch = []
    for offer in offers:
        places = {_place(edit) for edit in offer.edits}
        parents = {place[:length] for place in places for length in range(len(place) + 1)}
        if touched.isdisjoint(parents) and above.isdisjoint(places):
            touched |= places
            above |= parents
            batch.append(offer)
    return batch


class _Round:
    """Tries the fixes of one report. Their positions hold for `contents` as it was when that report was made."""

    def __init__(
        self, check: Check, wider: Check | None, report: Report, files: Files, contents: dict[str, bytes]
    ) -> None:
        self._check, self._wider, self._files, self._before = check, wider, files, contents
        self._wider_before = cache(lambda: wider(contents) if wider else report)
        self.report, self.contents = report, contents
        self.kept: list[_Offer] = []
        self.declined: dict[str, str] = {}

    def is_editable(self, offer: _Offer) -> bool:
        try:
            self._edited([offer])
        except NotEditableError as error:
            self.declined[offer.description] = str(error)
            return False
        return True

    def keep_what_works(self, group: list[_Offer]) -> None:
        if not group:
            return
        try:
            contents = self._edited([*self.kept, *group])
        except NotEditableError as error:
            self._split(group, str(error))
            return
        report = self._check(contents)
        new = _new_errors(self.report, report, group)
        if self._wider and not new:
            new = _new_errors(self._wider_before(), self._wider(contents), [*self.kept, *group])
        left = {result.fingerprint for result in report.results}
        stays = [offer for offer in (*self.kept, *group) if any(r.fingerprint in left for r in offer.results)]
        if not new and not stays:
            self.kept += group
            self.report, self.contents = report, contents
            return
        if len(group) > _SMALL_GROUP:
            # Halving would cost two checks for each bad fix, so set aside those that plainly are.
            harmed = {result.object: result for result in reversed(new)}
            plain = {offer: harmed[r.object] for offer in group for r in offer.results if r.object in harmed}
            reasons = {offer: _reason([plain[offer]] if offer in plain else []) for offer in (*stays, *plain)}
            if (rest := [offer for offer in group if offer not in reasons]) != group:
                self.declined |= {offer.description: reasons[offer] for offer in group if offer in reasons}
                self.keep_what_works(rest)
                return
        self._split(group, _reason(new))

    def _split(self, group: list[_Offer], reason: str) -> None:
        if len(group) == 1:
            self.declined[group[0].description] = reason
        else:
            self.keep_what_works(group[: len(group) // 2])
            self.keep_what_works(group[len(group) // 2 :])

    def _edited(self, offers: Sequence[_Offer]) -> dict[str, bytes]:
        by_file = grouped((edit for offer in offers for edit in offer.edits), lambda edit: edit.ref.origin.file)
        return self._before | {
            name: apply_edits(self._before.get(name) or self._files.read(name), edits)
            for name, edits in by_file.items()
        }


def _new_errors(before: Report, after: Report, offers: Sequence[_Offer]) -> list[Result]:
    """One that a doubt lowers counts too, if it is about something that the fixes were not for."""
    mended = {(result.cluster, result.object) for offer in offers for result in offer.results}

    def errors(report: Report) -> list[Result]:
        return [
            result
            for result in report.results
            if result.severity is Severity.ERROR or (result.lowered and (result.cluster, result.object) not in mended)
        ]

    known = {(result.fingerprint, result.severity) for result in errors(before)}
    known |= {(fingerprint, Severity.WARNING) for fingerprint, _ in known}
    return [result for result in errors(after) if (result.fingerprint, result.severity) not in known]


def _reason(new_errors: Sequence[Result]) -> str:
    if not new_errors:
        return "the finding would remain"
    return f"a second check finds a new error ({new_errors[0].rule}: {new_errors[0].finding.message})"

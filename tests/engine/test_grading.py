"""The table of docs/verdicts.md, row by row."""

import pytest

from podfit.api import ERROR, NOTE, NOWHERE, WARNING, Doubt, Finding, describe
from podfit.engine.grading import NO_PAST, Past, grade
from podfit.model.doubts import GUESSED

POOLS = Doubt("inventory", "There may be more pools.")
VALUES = Doubt("values", "It may get other values.")
MIXED = Doubt("clusters", "These may be several clusters.")
LIKELY = Doubt("inventory", "It runs elsewhere.", likely=True)
PLAIN, CAUSED, OLD = NO_PAST, Past(caused=True), Past(caused=True, had_the_doubts=True)


@pytest.mark.parametrize(
    ("default", "configured", "stated", "past", "severity", "lowered", "doubts_left"),
    [
        (ERROR, None, {}, PLAIN, ERROR, False, 0),
        (ERROR, None, {"doubts": (POOLS,)}, PLAIN, WARNING, True, 1),
        (ERROR, None, {"doubts": (POOLS,)}, CAUSED, WARNING, True, 1),
        (ERROR, None, {"doubts": (POOLS, VALUES)}, OLD, ERROR, False, 0),
        (WARNING, None, {"doubts": (POOLS,)}, PLAIN, WARNING, False, 1),
        (WARNING, None, {"doubts": (POOLS,)}, OLD, WARNING, False, 1),
        (WARNING, ERROR, {}, PLAIN, ERROR, False, 0),
        (WARNING, ERROR, {"doubts": (POOLS,)}, PLAIN, WARNING, True, 1),
        (ERROR, WARNING, {"doubts": (POOLS,)}, OLD, WARNING, False, 1),
        (ERROR, None, {"doubts": (GUESSED,)}, PLAIN, WARNING, True, 1),
        (ERROR, None, {"doubts": (GUESSED, POOLS)}, PLAIN, NOTE, True, 2),
        (ERROR, None, {"doubts": (GUESSED, POOLS)}, Past(), WARNING, True, 2),
        (ERROR, None, {"doubts": (GUESSED, POOLS)}, OLD, ERROR, False, 0),
        (ERROR, None, {"doubts": (MIXED,)}, PLAIN, WARNING, True, 1),
        (WARNING, None, {"doubts": (MIXED,)}, PLAIN, NOTE, False, 1),
        (WARNING, None, {"doubts": (MIXED,)}, OLD, WARNING, False, 0),
        (ERROR, None, {"doubts": (LIKELY,)}, PLAIN, NOTE, False, 1),
        (WARNING, ERROR, {"doubts": (LIKELY,)}, OLD, NOTE, False, 1),
        (ERROR, None, {"doubts": (LIKELY,), "level_if_caused": ERROR}, CAUSED, WARNING, True, 1),
        (ERROR, None, {"doubts": (LIKELY,), "level_if_caused": ERROR}, OLD, ERROR, False, 0),
        (WARNING, None, {"level_if_caused": ERROR}, PLAIN, WARNING, False, 0),
        (WARNING, None, {"level_if_caused": ERROR}, CAUSED, ERROR, False, 0),
        (WARNING, WARNING, {"level_if_caused": ERROR}, CAUSED, WARNING, False, 0),
        (WARNING, ERROR, {"level": NOTE}, PLAIN, NOTE, False, 0),
        (ERROR, NOTE, {"level": WARNING}, PLAIN, NOTE, False, 0),
        (WARNING, NOTE, {"level": ERROR}, PLAIN, ERROR, False, 0),
        (NOTE, ERROR, {"level": WARNING}, PLAIN, ERROR, False, 0),
        (WARNING, NOTE, {"level": WARNING}, PLAIN, NOTE, False, 0),
    ],
)
def test_a_level(default, configured, stated, past, severity, lowered, doubts_left):
    levels = {"rule": configured} if configured else {}
    graded = grade(Finding("A fault", NOWHERE, **stated), describe("rule", default, "", ""), levels, past)
    assert (graded.severity, graded.lowered, len(graded.finding.doubts)) == (severity, lowered, doubts_left)

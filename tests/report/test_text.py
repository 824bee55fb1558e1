import io
from textwrap import dedent

import click
import pytest

from podfit.model.doubts import Doubt, unread_input
from podfit.model.location import Span
from podfit.model.reporting.results import Coverage, Place, RuleText
from podfit.report import render, use_colour
from tests.report.samples import NOTE, SELECTOR, TAINT, WARNING, full_report, report, result


def text(*results, notes=False, **fields):
    return render(report(*results, **fields), "text", notes=notes)


def headings(output):
    return [line for line in output.splitlines() if line.startswith(("error[", "warning[", "note["))]


def test_a_whole_report():
    assert render(full_report(), "text") == dedent("""\
        skipped: a.tpl and b.tpl: a template
        undecided: Deployment/shop/api (cluster prod): ${ZONE} has no value
        hint: Set it.

        Reach that changed:
          api can now reach spot (cluster prod)

        error[missing-toleration]: api cannot land
           --> apps/api.yaml:18:7
            |
         18 |       nodeSelector:
            |       ^^^^^^^^^^^^ selects pool pay
            |
           --> pools/pay.yaml:112:5
            |
        112 |   - key: pci
            |     -------- this taint
            |
            = pool pay: taint pci:NoSchedule
            = unsure: Allocatable is an estimate.
            = help: add the toleration:
                tolerations:
                  - key: pci
            = fix: add the toleration (--fix --unsafe-fixes)
            = owner: payments
            = cluster: prod
            = as a result:
                warning[pdb-blocks-drain]: budget cannot land
                  --> pools/pay.yaml:112:5

        Summary: 1 error, 1 warning, 1 note (1 waived, 2 already known); --notes shows the notes
        Coverage: 2 clusters, 2 pools, 3 workloads; partial inventory in prod; 2 files skipped; 1 undecided
        """)


def test_a_clean_run_still_says_what_it_covered():
    assert text() == "Summary: no findings\nCoverage: 1 cluster, 2 pools, 3 workloads\n"


def test_a_place_in_no_file_has_only_its_caption():
    output = text(result(place=Place(Span("")), related=(Place(Span(""), "EKS adds this taint"),)))
    assert output.startswith("error[missing-toleration]: api cannot land\n  = EKS adds this taint\n\n")


def test_places_in_one_file_share_an_excerpt():
    related = (
        Place(Span("apps/api.yaml", 3, 1, 5, "kind: X"), "far"),
        Place(Span("apps/api.yaml", 18, 19, 20, SELECTOR.span.text), "near"),
    )
    assert text(result(related=related)).splitlines()[1:9] == [
        "  --> apps/api.yaml:18:7",
        "   |",
        " 3 | kind: X",
        "   | ---- far",
        "...",
        "18 |       nodeSelector:",
        "   |       ^^^^^^^^^^^^ selects pool pay",
        "   |                   - near",
    ]


@pytest.mark.parametrize(
    ("before", "marked", "after", "shown", "offset", "width"),
    [
        ("名前: ", "値", "", "名前: 値", 6, 2),
        ("e\u0301: ", "x", "", "e\u0301: x", 3, 1),
        ("\ta: ", "x", "", "    a: x", 7, 1),
        ("\u202e ", "x", "", "\\u202e x", 7, 1),
        ("##[a] ", "x", "", "##\\[a] x", 7, 1),
        ("a" * 5000, "xyz", "b" * 5000, "..." + "a" * 30 + "xyz" + "b" * 87 + "...", 33, 3),
        ("", "x" * 5000, "", "x" * 120 + "...", 0, 120),
    ],
    ids=["wide", "combining", "tab", "bidi", "log command", "long line", "long span"],
)
def test_carets_stand_under_their_text(before, marked, after, shown, offset, width):
    span = Span("a.yaml", 1, len(before) + 1, len(before + marked) + 1, before + marked + after)
    assert text(result(place=Place(span))).splitlines()[3:5] == [f"1 | {shown}", f"  | {' ' * offset}{'^' * width}"]


def test_notes_are_counted_and_shown_on_request():
    assert headings(text(result(severity=NOTE))) == []
    output = text(result(severity=NOTE), notes=True)
    assert headings(output) == ["note[missing-toleration]: api cannot land"]
    assert "Summary: 1 note\n" in output


def test_a_chain_of_causes_is_one_block():
    output = text(result("c", caused_by="f-b"), result("b", caused_by="f-a"), result("a"))
    assert headings(output) == ["error[missing-toleration]: a cannot land"]
    assert "b cannot land" in output and "c cannot land" in output


@pytest.mark.parametrize(
    ("cause", "blocks"),
    [(result("other"), 2), (result("a", NOTE), 1), (result("a", WARNING), 2), (result("a", caused_by="f-b"), 2)],
    ids=["absent", "hidden", "milder", "circular"],
)
def test_an_error_stands_alone_if_its_cause_cannot_carry_it(cause, blocks):
    shown = headings(text(cause, result("b", caused_by="f-a")))
    assert (len(shown), shown[-1]) == (blocks, "error[missing-toleration]: b cannot land")


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_all_that_one_changed_line_strands_is_named_under_it(format):
    stranded = [result(f"w{number}", place=TAINT, related=(SELECTOR,), blamed=True) for number in range(15)]
    output = render(report(*stranded), format)
    assert output.count("- key: pci") == 1
    assert "causes 15 findings" in output and all(f"w{number}" in output for number in range(15))


def test_many_findings_fold_under_a_partial_inventory():
    doubted = {"doubts": (Doubt("inventory", "There may be more pools."),)}
    lowered = [result(f"w{number}", WARNING, lowered=True, finding=doubted) for number in range(14)]
    note = result("inventory", NOTE, rule="incomplete-inventory", finding={"explains": "inventory"})
    output = text(note, result("proven"), *lowered)
    assert [line.partition(":")[0] for line in headings(output)] == [
        "note[incomplete-inventory]",
        "error[missing-toleration]",
    ]
    assert "w9 cannot land" in output and "and 4 more (--notes shows all)" in output
    assert "Summary: 1 error, 14 warnings, 1 note\n" in output
    assert len(headings(text(note, *lowered, notes=True))) == 15
    assert len(headings(text(note, *lowered[:3]))) == 3
    assert "13 more warnings of this rule" in text(*lowered)


def test_errors_stand_next_to_the_summary():
    output = text(result("a"), result("b", WARNING), result("c"))
    assert [line.split()[1] for line in headings(output)] == ["b", "a", "c"]


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_many_warnings_of_one_rule_fold_sooner_than_errors(format):
    warnings = [result(f"w{number}", WARNING, rule="common") for number in range(30)]
    errors = [result(f"e{number}") for number in range(8)]
    whole = report(*warnings, result("rare", WARNING), *errors)
    output = render(whole, format)
    assert output.count("selects pool pay") == 1 + 1 + 8
    assert "29 more warnings of this rule" in output and "and 19 more (--notes shows all)" in output
    assert render(whole, format, notes=True).count("selects pool pay") == 39
    assert render(report(*warnings[:5]), format).count("selects pool pay") == 5


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_a_thousand_errors_of_one_rule_take_a_page(format):
    output = render(report(*(result(f"e{number}") for number in range(1000))), format)
    assert len(output.splitlines()) < 80 and "999 more errors of this rule" in output


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_a_repetitive_rule_takes_a_few_lines(format):
    rules = {"limits": RuleText("limits", WARNING, "", "", repetitive=True)}
    many = report(*(result(f"w{number}", WARNING, rule="limits") for number in range(40)), rules=rules)
    output = render(many, format)
    assert len(list(filter(None, output.splitlines()))) <= 6
    assert "39 more like it: Deployment shop/w1, Deployment shop/w2, Deployment shop/w3 and 36 more" in output
    assert render(many, format, notes=True).count("selects pool pay") == 40


def test_warnings_folded_under_a_note_stand_with_the_warnings():
    doubted = {"doubts": (Doubt("inventory", "There may be more pools."),)}
    lowered = [result(f"w{number}", WARNING, lowered=True, finding=doubted) for number in range(9)]
    output = text(
        result("a", WARNING),
        result("inventory", NOTE, rule="incomplete-inventory", finding={"explains": "inventory"}),
        *lowered,
    )
    assert headings(output)[-1].startswith("note[incomplete-inventory]")


def test_a_fault_that_clusters_share_is_shown_once():
    output = text(*(result(cluster=name) for name in ("dev", "prod")), coverage=Coverage(2))
    assert len(headings(output)) == 1 and "= cluster: dev and prod\n" in output and "2 errors" in output


def test_what_one_deleted_file_causes_is_one_block():
    output = text(result("a", deleted_file="pool.yaml"), result("b", deleted_file="pool.yaml"), result("c"))
    assert len(headings(output)) == 2 and "the same deletion also causes" in output


def test_many_skipped_files_are_told_by_kind():
    charts = [unread_input(f"c{number}", f"chart {number} is not in this repository") for number in range(9)]
    others = [unread_input(f"o{number}", f"reason {number}") for number in range(7)]
    coverage = Coverage(skipped=(*others, *charts))
    assert text(coverage=coverage).splitlines()[:7] == [
        "skipped: c0: chart 0 is not in this repository (and 8 more like it)",
        *(f"skipped: o{number}: reason {number}" for number in range(4)),
        "skipped: 3 more, for other reasons",
        "hint: --notes lists all that went unchecked.",
    ]
    assert text(coverage=coverage, notes=True).count("skipped: ") == 16


def test_colour_changes_nothing_else():
    coloured, plain = (render(full_report(), "text", colour=colour) for colour in (True, False))
    assert "\x1b[31m" in coloured and click.unstyle(coloured) == plain


@pytest.mark.parametrize(
    ("flag", "environment", "terminal", "expected"),
    [
        ("always", {"NO_COLOR": "1"}, False, True),
        ("never", {"FORCE_COLOR": "1"}, True, False),
        ("auto", {"NO_COLOR": "1", "FORCE_COLOR": "1"}, True, False),
        ("auto", {"NO_COLOR": ""}, True, True),
        ("auto", {"FORCE_COLOR": "1", "TERM": "dumb"}, False, True),
        ("auto", {"TERM": "dumb"}, True, False),
        ("auto", {}, False, False),
    ],
)
def test_when_to_colour(monkeypatch, flag, environment, terminal, expected):
    for name in ("NO_COLOR", "FORCE_COLOR", "TERM"):
        monkeypatch.setenv(name, environment.get(name, ""))
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    assert use_colour(flag, stream) is expected

"""Reports to render."""

from podfit.model.doubts import Doubt, unread_input
from podfit.model.location import NOWHERE, Span
from podfit.model.meta import Meta, ObjectId, Unit
from podfit.model.reporting.findings import Finding, Fix, Severity
from podfit.model.reporting.results import Coverage, Place, ReachChange, Report, Result, RuleText, Undecided
from podfit_rules import RULES

TEXTS = {rule.id: rule.text for rule in RULES}
ERROR, WARNING, NOTE = Severity.ERROR, Severity.WARNING, Severity.NOTE
SELECTOR = Place(Span("apps/api.yaml", 18, 7, 19, "      nodeSelector:"), "selects pool pay")
TAINT = Place(Span("pools/pay.yaml", 112, 5, 13, "  - key: pci"), "this taint")


def result(name="api", severity=ERROR, *, rule="missing-toleration", place=SELECTOR, finding=None, **fields):
    subject = Meta(ObjectId("Deployment", "shop", name), NOWHERE, Unit(""))
    found = Finding(**{"message": f"{name} cannot land", "at": NOWHERE, "subject": subject, **(finding or {})})
    fields = {"cluster": "default", "related": (), "fingerprint": f"f-{name}", **fields}
    return Result(rule=rule, severity=severity, place=place, finding=found, **fields)


def report(*results, **fields):
    rules = {each.rule: TEXTS[each.rule] for each in results if each.rule in TEXTS}
    return Report(results, **{"coverage": Coverage(1, 2, 3), "rules": rules, **fields})


def full_report():
    finding = {
        "evidence": ("pool pay: taint pci:NoSchedule",),
        "advice": "add the toleration:\ntolerations:\n  - key: pci",
        "doubts": (Doubt("estimate", "Allocatable is an estimate."),),
        "fix": Fix("add the toleration", ()),
        "owner": "payments",
    }
    api = ObjectId("Deployment", "shop", "api")
    skipped = (unread_input("a.tpl", "a template"), unread_input("b.tpl", "a template"))
    return report(
        result("spare", NOTE, rule="unguarded-pool", place=Place(Span("")), finding={"subject": None}),
        result(related=(TAINT,), finding=finding, cluster="prod"),
        result("budget", WARNING, rule="pdb-blocks-drain", place=TAINT, caused_by="f-api", cluster="prod"),
        coverage=Coverage(2, 2, 3, skipped, (Undecided("prod", api, "${ZONE} has no value"),), ("prod",), ("Set it.",)),
        rules={"missing-toleration": RuleText("missing-toleration", ERROR, "Short.", "Long.\n\nMore.", "a: 1", "a: 2")},
        changes=(ReachChange("prod", api, "gained-spot", "api can now reach spot"),),
        waived=1,
        known=2,
        path_prefix="deploy",
    )


def saturated(text):
    """A report with `text` wherever a repository can put some."""
    place = Place(Span(text, 1, 1, 3, text), text)
    finding = {
        "message": text,
        "evidence": (text,),
        "advice": f"{text}\n{text}",
        "doubts": (Doubt("values", text),),
        "fix": Fix(text, ()),
        "owner": text,
    }
    common = {"rule": text, "place": place, "related": (place, Place(Span(""), text)), "finding": finding}
    identity = ObjectId(text, text, text)
    return report(
        result(text, cluster=text, fingerprint="a", **common),
        result(text, fingerprint="b", caused_by="a", **common),
        coverage=Coverage(2, 1, 1, (unread_input(text, text),), (Undecided(text, identity, text),), (text,), (text,)),
        changes=(ReachChange(text, identity, "evicted", text),),
    )

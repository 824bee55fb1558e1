from collections.abc import Iterator

from podfit.api import WARNING, Finding, Review, Rule, WaiverUse, describe
from podfit_rules.helpers.examples import budget, documents, workload

TEXT = describe(
    "unused-ignore",
    WARNING,
    "A waiver matches no finding, has expired, or gives no reason.",
    """
    A waiver that outlives its finding would hide the next one. An expired waiver, and an annotation without a reason,
    waive nothing.

    A waiver is not called unused by a run that covers only some paths or clusters, nor when its object may be in
    something that podfit could not read.
    """,
    documents(
        workload("web", spec="replicas: 2"),
        budget("web", "maxUnavailable: 1"),
        config="ignore: [{rule: pdb-blocks-drain, object: PodDisruptionBudget/shop/web, reason: moved by hand}]",
    ),
    ("[{rule: pdb-blocks-drain, object: PodDisruptionBudget/shop/web, reason: moved by hand}]", "[]"),
    about="waivers",
)


def review(run: Review) -> Iterator[tuple[str, Finding]]:
    for use in run.waivers:
        if fault := _fault(use, run):
            waiver, (problem, advice) = use.waiver, fault
            target = use.subject or waiver.object or waiver.file
            finding = Finding(
                f"The waiver of {waiver.rule}{f' for {target}' if target else ''} {problem}",
                waiver.ref,
                use.subject,
                advice=advice,
                key=f"{waiver.rule} {waiver.object or waiver.file or ''}",
            )
            yield use.cluster, finding


def _fault(use: WaiverUse, run: Review) -> tuple[str, str] | None:
    waiver = use.waiver
    if not use.known_rule:
        guess = f"; did you mean {use.meant_rule}?" if use.meant_rule else ""
        return f"names no rule{guess}", "Write each line as `rule-id: reason`. `podfit rules` lists the ids."
    if not waiver.reason:
        return "gives no reason, so it waives nothing", f"Write `{waiver.rule}: the reason`."
    if waiver.until is not None and waiver.until < run.today:
        return f"expired on {waiver.until}", "Mend the finding and remove the waiver, or set a later `until`."
    return ("matches no finding", "Remove it.") if use.checkable and not use.used else None


RULE = Rule(TEXT, review=review)

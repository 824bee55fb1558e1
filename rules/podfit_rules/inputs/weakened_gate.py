from collections.abc import Iterator

from podfit.api import WARNING, Diff, Finding, Related, Rule, describe, ref_at

TEXT = describe(
    "weakened-gate",
    WARNING,
    "A change silences a finding that it also brings.",
    """
    Accepting a fault is a decision for a reviewer, who has to see it. Under `--base`, podfit also judges the change
    with the levels, waivers, policies, exclusions, paths and baseline that the base had. Each finding that only those
    would show is reported at the line that hides it, with the reason that the change gives.

    The level and the waivers of this rule are those of the base, and no baseline holds it.
    """,
    about="gate",
)


def account(diff: Diff) -> Iterator[tuple[str, Finding]]:
    for result, means, span, reason in diff.silenced:
        article = "an" if str(result.severity) == "error" else "a"
        yield (
            result.cluster,
            Finding(
                f"This change brings {article} {result.severity} of {result.rule}, and hides it with {means}: "
                f"{result.finding.message}",
                ref_at(span),
                label="this hides it",
                related=(Related(ref_at(result.place.span), "this brings it"),),
                evidence=(f"the reason given: {reason}",) if reason else (),
                advice="Mend the fault, or have a reviewer accept it.",
                key=result.fingerprint,
            ),
        )


RULE = Rule(TEXT, account=account)

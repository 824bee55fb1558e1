"""Runs `helm.charts.plan_release` until that module has a `render` of its own."""

from podfit.model.meta import Unit
from podfit.sources.renderers import process
from podfit.sources.renderers.helm import charts
from podfit.sources.renderers.jobs import Release, Rendered
from podfit.sources.renderers.tree import BuildError, RenderError, Tree
from podfit.sources.renderers.variables import substitution


def render(tree: Tree, job: Release, unit: Unit) -> Rendered:
    if hasattr(charts, "render"):
        return charts.render(tree, job, unit)
    plan = charts.plan_release(tree, job)
    rendered = Rendered(skipped=plan.skipped, claims=plan.claims)
    try:
        if plan.problem:
            raise plan.problem
        output = process.run(tree, plan.command) if plan.command else ""
        output = process.run(tree, plan.afterwards(output)) if plan.afterwards else output
        rendered.add(plan.finish(output, unit._replace(provisional=plan.provisional), substitution(tree)))
    except RenderError as error:
        error.finding = error.finding or (plan.blame(error) if isinstance(error, BuildError) else None)
        rendered.fail(plan.file, error, hides_pools=plan.hides_pools, namespace=job.namespace)
        rendered.add(plan.fallback())
    return rendered


def chart_claims(tree: Tree, job: Release) -> set[str]:
    return charts.claims_of(tree, job.path) if hasattr(charts, "render") else charts.plan_release(tree, job).claims

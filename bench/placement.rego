# What a team might write for conftest in podfit's place. It finds the benchmark's four kinds of fault, and no more.
package main

objects(kind) := [file.contents | some file in input; file.contents.kind == kind]

deployments := objects("Deployment")

pools := [pool.spec.template | some pool in objects("NodePool")]

budgets := objects("PodDisruptionBudget")

matching(pod) := [pool | some pool in pools; object.subset(pool.metadata.labels, pod.nodeSelector)]

refuses(pool, pod) if {
	some taint in pool.spec.taints
	not taint.value in {toleration.value | some toleration in pod.tolerations; toleration.key == taint.key}
}

deny contains sprintf("unsatisfiable-affinity %s", [deployment.metadata.name]) if {
	some deployment in deployments
	matching(deployment.spec.template.spec) == []
}

deny contains sprintf("missing-toleration %s", [deployment.metadata.name]) if {
	some deployment in deployments
	candidates := matching(deployment.spec.template.spec)
	candidates != []
	every pool in candidates { refuses(pool, deployment.spec.template.spec) }
}

deny contains sprintf("pinned-without-limits %s", [deployment.metadata.name]) if {
	some deployment in deployments
	some container in deployment.spec.template.spec.containers
	not container.resources.limits
}

deny contains sprintf("pdb-blocks-drain %s", [budget.metadata.name]) if {
	some budget in budgets
	some deployment in deployments
	deployment.metadata.namespace == budget.metadata.namespace
	object.subset(deployment.spec.template.metadata.labels, budget.spec.selector.matchLabels)
	budget.spec.minAvailable >= deployment.spec.replicas
}

"""Guesses the workloads, budgets and autoscalers of a release from its values alone.

docs/helm.md lists each guess, and how often it was wrong on real charts.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from podfit.model.labels.keys import HOSTNAME
from podfit.model.location import KeyPath
from podfit.sources.documents import Document
from podfit.sources.renderers.helm.guessing.components import CLAIM_NAMES, PLACEMENT, Component, is_off, names_a_disk
from podfit.sources.renderers.helm.guessing.drafts import REQUIRED, Drafter, put
from podfit.sources.renderers.helm.guessing.known_charts import known_pod
from podfit.sources.renderers.helm.values import below, derived
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, list_at, mapping_at, members, text_at

_OWN_LABEL = "podfit/values"
"""Ties a guessed budget or anti-affinity to its pods, whose real labels are not known."""
_MAIN_PODS = ("controller", "server", "main")


class Guess:
    """For one component of the chart `chart`, whose values start at `scope` and are `values`."""

    def __init__(self, drafter: Drafter, component: Component, chart: str, scope: KeyPath, values: Any) -> None:
        self._drafter, self._component, self._chart = drafter, component, chart
        self._path = component.path if component.placed_at is None else component.placed_at
        self._inside = component.path[len(scope) :]
        self._known = known_pod(chart, self._inside)
        self._instance = drafter.release.installed_as or drafter.release.name
        self._app = text_at(values, "nameOverride") or chart
        self._own = {_OWN_LABEL: re.sub(r"[^A-Za-z0-9]+", "-", drafter.name(self._path))[-63:].strip("-")}
        stated = (*map(component.fields.get, PLACEMENT), *component.fields.values())
        self._anchor = next(filter(None, (*stated, *(each for _, _, each in component.containers)))).ref

    def documents(self) -> Iterator[Document]:
        """The workload comes first."""
        component, spec = self._component, [*self._placement(), *self._containers()]
        if component.is_shared:
            yield self._drafter.pods(self._path, self._anchor, spec)
            return
        runs_as, replicas = self._runs_as(), self._replicas()
        # Many charts switch to a StatefulSet for persistence, whatever their strategy says.
        is_sure = self._known.runs_as or component.get("kind") or self._is_controller
        claim = self._claim() if is_sure and runs_as == "Deployment" else None
        rolls = runs_as == "Deployment" and (self._known.runs_as or component.get("strategy"))
        names = [*self._existing_claims()] if rolls else []
        names += [derived(self._drafter.name(self._path), claim.ref)] if claim else []
        if not (spec or replicas or names or "budget" in component.fields):
            return
        spec += [Layer(runs_as, self._anchor, ("runsAs",))] if runs_as else []
        if runs_as == "Deployment" and (strategy := component.get("strategy")):
            is_word = not isinstance(strategy.data, dict)
            spec.append(put(strategy, "strategy", "type") if is_word else put(strategy, "strategy"))
        spec += (put(name, "volumes", index, "persistentVolumeClaim", "claimName") for index, name in enumerate(names))
        # With no count of replicas, any sum over these pods would be a guess too, so no selector may pick them.
        labels = self._labels() if replicas else {}
        spec += [put(replicas, "replicas")] if replicas else []
        yield self._drafter.pods(self._path, self._anchor, spec, labels=labels)
        yield from filter(None, (claim, self._autoscaler(replicas), self._budget(replicas)))

    def _placement(self) -> Iterator[Layer]:
        component = self._component
        stated = {name: found for name in (*PLACEMENT, "topologySpreadConstraints") if (found := component.get(name))}
        if selector := stated.get("nodeSelector"):
            kept = {key: value for key, value in selector.data.items() if value is not None}
            stated["nodeSelector"] = selector._replace(data=kept)
        yield from (put(value, name) for name, value in stated.items())
        if "affinity" not in stated:
            yield from self._presets()
        if host_network := component.get("hostNetwork"):
            yield put(derived(True, host_network.ref), "hostNetwork")
        if not (stated or component.get("resources") or component.containers or self._replicas()):
            return
        if self._known.avoids_label and "affinity" not in stated:
            term = {"matchExpressions": [{"key": self._known.avoids_label, "operator": "DoesNotExist"}]}
            yield put(derived([term], self._anchor), "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms")
        if self._known.tolerations and "tolerations" not in stated:
            yield put(derived(list(self._known.tolerations), self._anchor), "tolerations")
        elif self._known.adds_tolerations or not (stated.keys() & PLACEMENT):
            yield Layer(True, self._anchor, ("hasOtherTolerations",))

    def _presets(self) -> Iterator[Layer]:
        component = self._component
        if (apart := component.get("antiAffinity")) and apart.data == "hard":
            key = component.get("antiAffinityKey")
            term = {"topologyKey": key.data if key else HOSTNAME, "labelSelector": {"matchLabels": self._own}}
            yield put(derived({REQUIRED: [term]}, apart.ref), "affinity", "podAntiAffinity")
        if (preset := component.get("nodeAffinityPreset")) and list_at(preset.data, "values"):
            term_at = ("affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms", 0, "matchExpressions", 0)
            yield put(derived({"operator": "In"}, preset.ref), *term_at)
            yield from (put(below(preset, key), *term_at, key) for key in ("key", "values"))

    def _containers(self) -> Iterator[Layer]:
        main = self._component.get("resources")
        listed = [*([("containers", "main", main)] if main else ()), *self._component.containers]
        for role in ("containers", "initContainers"):
            for index, (_, name, resources) in enumerate(each for each in listed if each[0] == role):
                yield put(derived({"name": name}, resources.ref), role, index)
                yield put(resources, role, index, "resources")

    def _runs_as(self) -> str:
        """Empty where it may be a Deployment or a StatefulSet."""
        kind, strategy = self._component.get("kind"), self._component.get("strategy")
        if kind:
            return {"daemonset": "DaemonSet", "deployment": "Deployment"}.get(kind.data.lower(), "")
        if self._known.runs_as:
            return self._known.runs_as
        surges = strategy and (self._is_controller or at(strategy.data, "rollingUpdate", "maxSurge") is not None)
        return "Deployment" if surges else ""

    @property
    def _is_controller(self) -> bool:
        """Of bjw-s's common library, where it is a Deployment that is recreated unless the values say otherwise."""
        return self._inside[-2:-1] == ("controllers",)

    def _disks(self) -> list[Layer]:
        """One that is mounted for some controllers only names them."""
        holder = self._component.get("disks")
        found = [holder, *(below(holder, key) for key in holder.data)] if holder else []
        named = ((each, mapping_at(each.data, "advancedMounts")) for each in found if names_a_disk(each.data))
        return [e for e, only in named if not only or self._component.path[-1] in only or "globalMounts" in e.data]

    def _existing_claims(self) -> Iterator[Layer]:
        yield from (below(disk, key) for disk in self._disks() for key in CLAIM_NAMES if text_at(disk.data, key))
        volumes = self._component.get("volumes")
        for key, _ in members(volumes.data) if volumes else ():
            if volumes and text_at((name := below(volumes, key, "persistentVolumeClaim", "claimName")).data):
                yield name

    def _autoscaling(self) -> Layer | None:
        autoscaling = self._component.get("autoscaling")
        if autoscaling and not autoscaling.data.keys() & {"enabled", "minReplicas"} and "hpa" in autoscaling.data:
            # Too many charts take this form and make no working autoscaler of it, so the count is left open.
            return None if at(autoscaling.data, "hpa", "enabled") is False else derived({}, autoscaling.ref)
        is_on = autoscaling and at(autoscaling.data, "enabled") is not False
        return autoscaling if is_on else None

    def _replicas(self) -> Layer | None:
        """The fewest that it runs."""
        if self._runs_as() == "DaemonSet":
            return None
        if autoscaling := self._autoscaling():
            return _integer(below(autoscaling, "minReplicas"))
        stated = self._component.get("replicas") or self._component.get("count")
        return _integer(stated) if stated else None

    def _autoscaler(self, least: Layer | None) -> Document | None:
        autoscaling = self._autoscaling()
        most = _integer(below(autoscaling, "maxReplicas")) if autoscaling else None
        if not (least and most and 0 < least.data <= most.data):
            return None
        target = {"apiVersion": "apps/v1", "kind": self._drafter.release.kind, "name": self._drafter.name(self._path)}
        spec = [put(least, "minReplicas"), put(most, "maxReplicas"), put(derived(target, least.ref), "scaleTargetRef")]
        return self._drafter.document("autoscaling/v2", "HorizontalPodAutoscaler", self._path, least.ref, spec)

    def _budget(self, replicas: Layer | None) -> Document | None:
        budget = self._component.get("budget")
        if not budget or is_off(budget.data) or budget.data.get("create") is False or self._runs_as() == "DaemonSet":
            return None
        if self._known.budget_needs_replicas and not (replicas and replicas.data > 1):
            return None
        stated = {key: below(budget, key) for key in ("minAvailable", "maxUnavailable")}
        # Most templates test these with `if`, which takes the number 0 for unset.
        amounts = {key: value for key, value in stated.items() if value.data}
        # Given both, charts differ in which they take.
        if len(amounts) != 1:
            return None
        spec = [put(_integer(value) or value, key) for key, value in amounts.items()]
        spec.append(put(derived({"matchLabels": self._own}, budget.ref), "selector"))
        return self._drafter.document("policy/v1", "PodDisruptionBudget", self._path, budget.ref, spec)

    def _claim(self) -> Document | None:
        persistence = self._component.get("persistence")
        if self._is_controller and self._component.get("strategy"):
            persistence = next((each for each in self._disks() if "accessMode" in each.data), None)
        if not persistence or any(at(persistence.data, key) for key in CLAIM_NAMES):
            return None
        if text_at(persistence.data, "type").lower() in ("sts", "statefulset"):
            return None
        modes = list_at(persistence.data, "accessModes") or [text_at(persistence.data, "accessMode") or "ReadWriteOnce"]
        spec = [put(derived(modes, persistence.ref), "accessModes")]
        for key in ("storageClassName", "storageClass"):
            spec += [put(below(persistence, key), "storageClassName")] if text_at(persistence.data, key) else []
        return self._drafter.document("v1", "PersistentVolumeClaim", self._path, persistence.ref, spec)

    def _labels(self) -> dict[Any, Any]:
        """Helm's standard labels, those in the values, and those by which the pod's own terms seem to pick it."""
        labels = {"app.kubernetes.io/name": self._app, "app.kubernetes.io/instance": self._instance}
        if self._inside:
            labels["app.kubernetes.io/component"] = str(self._inside[-1])
        affinity, spreads, stated = map(self._component.get, ("affinity", "topologySpreadConstraints", "labels"))
        for term in list_at(affinity and affinity.data, "podAntiAffinity", REQUIRED) + list_at(
            spreads and spreads.data
        ):
            if self._picks_itself(picked := _picked_labels(at(term, "labelSelector"))):
                labels |= picked
        return labels | mapping_at(stated and stated.data) | self._own

    def _picks_itself(self, picked: Mapping[str, str]) -> bool:
        """Whether the values of these labels name this pod, and no other."""
        words = _words(*picked.values())
        part = _words(self._inside[-1]) if self._inside and self._inside[-1] not in _MAIN_PODS else set()
        return part <= words <= _words(self._instance, self._app, self._chart, *self._component.path)


def _picked_labels(selector: Any) -> dict[str, str]:
    expressions = (each for each in list_at(selector, "matchExpressions") if at(each, "operator") == "In")
    pairs = [*mapping_at(selector, "matchLabels").items(), *((at(e, "key"), at(e, "values", 0)) for e in expressions)]
    return {key: value for key, value in pairs if isinstance(key, str) and isinstance(value, str)}


def _words(*names: object) -> set[str]:
    return {word.lower() for name in names for word in re.findall(r"[A-Z]?[a-z0-9]+", str(name))}


def _integer(value: Layer) -> Layer | None:
    """Charts take `2` and `"2"` alike."""
    is_digits = not isinstance(value.data, bool) and re.fullmatch(r"[0-9]{1,6}", str(value.data))
    return value._replace(data=int(value.data)) if is_digits else None

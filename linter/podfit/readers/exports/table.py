"""The export format, field by field. Stored files depend on every name, shape and default here, so it only grows.

A new field needs a default, and a new stored sample that holds it. A field stands for the model's attribute of the same
name in snake case. When that is renamed or changes its type, keep the field and make it `Converted`.
"""

from functools import reduce
from operator import or_

from podfit.model import objects, pods, pools
from podfit.model.doubts import Cause, Doubt, FargateSelector, other_values
from podfit.model.export import Export, UncheckedFile
from podfit.model.labels.selectors import LabelSelector, Preference, Requirement, Term
from podfit.model.labels.taints import Taint, Toleration
from podfit.model.labels.values import ValueSet
from podfit.model.location import Ref
from podfit.model.machines import UNKNOWN_MACHINES, Machine, Machines
from podfit.model.meta import Meta, ObjectId, Unit
from podfit.model.pools import Fact
from podfit.model.settings import Webhook
from podfit.model.versions import Version
from podfit.model.workloads import RollingUpdate, Workload
from podfit.readers.exports.shapes import (
    TEXT,
    Choice,
    Converted,
    FactNames,
    ListOf,
    MapOf,
    Pair,
    Record,
    SetOf,
    many,
    maybe,
    opt,
    or_null,
)

REF, OFF, ON = opt(Ref), opt(bool), opt(bool, True)
_FACT_NAMES = "LABELS PLATFORM_LABELS TAINTS SIZE MACHINE_TYPE CAPACITY_TYPE ZONES OS STORAGE GPUS PODS"
FACTS = {name: Fact[name] for name in _FACT_NAMES.split()}
_GAP_KINDS = Choice(
    (
        *("anything", "unread-file", "no-pools", "joined-cluster", "node-group", "known-pool", "karpenter-pools"),
        *("karpenter-hosts", "fargate", "auto-mode", "autopilot", "auto-provisioning"),
    )
)


def _gap(reason: str, cause: Cause, subject: str, selectors: tuple[FargateSelector, ...] | None, ref: Ref) -> Doubt:
    return Doubt("inventory", reason, cause, subject=subject, selectors=selectors, ref=ref)


def _gap_kind(cause: str) -> str:
    """The other causes could supply any node."""
    return cause if cause in _GAP_KINDS.values else "anything"


def _names_of_facts(facts: Fact) -> str:
    return "|".join(name for name, fact in FACTS.items() if fact in facts)


def _facts_named(names: str) -> Fact:
    return reduce(or_, (FACTS[name] for name in names.split("|") if name), Fact(0))


RECORDS = {
    "Export": Record(
        Export,
        kind=Choice(("Pools", "Workloads")),
        cluster=str,
        objects=many(object),
        uncheckedNamespaces=many(or_null(str)),
        pools=many("Pool"),
        gaps=many("InventoryGap"),
        platform=maybe(str),
        kubernetesVersion=maybe(str),
        admission=opt(MapOf(bool)),
        webhooks=many("Webhook"),
        unchecked=many("UncheckedFile"),
    ),
    "Amount": Record(objects.Amount, value=int, percent=OFF),
    "AutoScalingGroup": Record(pools.AutoScalingGroup, templateTags=maybe(SetOf(str))),
    "Autoscaler": Record(
        objects.Autoscaler,
        meta="Meta",
        targetKind=TEXT,
        targetName=TEXT,
        minimum=or_null(int),
        maximum=or_null(int),
        minimumRef=REF,
        maximumRef=REF,
    ),
    "AutoscalerFlag": Record(pools.AutoscalerFlag, name=str, value=str, ref=REF),
    "Claim": Record(pods.Claim, name=str, ref=REF),
    "Container": Record(
        pods.Container,
        name=str,
        requests=MapOf(int),
        limits=MapOf(int),
        role=opt(Choice(("main", "init", "sidecar")), "main"),
        unresolved=opt(SetOf(str)),
        limitsAsRequests=opt(SetOf(str)),
        injected=OFF,
        image=opt(str),
        arguments=many(str),
        ref=REF,
        hasResources=ON,
    ),
    "DisruptionBudget": Record(pools.DisruptionBudget, nodes=str, reasons=many(str), scheduled=OFF, ref=REF),
    "FargateSelector": Record(FargateSelector, namespace=TEXT, labels=opt(MapOf(TEXT)), ref=REF),
    "Gap": Record(pods.Gap, aspect=Choice(("resources", "tolerations", "topology", "placement")), reason=str, ref=REF),
    "HostPort": Record(pods.HostPort, port=int, protocol=opt(str, "TCP"), address=opt(str, "0.0.0.0"), ref=REF),
    "InventoryGap": Record(
        _gap,
        reason=str,
        kind=Converted(opt(_GAP_KINDS, "anything"), "cause", _gap_kind, str),
        subject=opt(str),
        selectors=maybe(ListOf("FargateSelector")),
        ref=REF,
    ),
    "Karpenter": Record(
        pools.Karpenter,
        weight=opt(int, 0),
        limits=opt(MapOf(int)),
        limitsRef=REF,
        minValues=opt(MapOf(int)),
        startupTaints=many("Taint"),
        budgets=many("DisruptionBudget"),
        hasTerminationGracePeriod=OFF,
        nodeClass=maybe("NodeClassRef"),
        wellKnownKeys=opt(ListOf(str), ("",)),
        wellKnownResources=maybe(SetOf(str)),
        overlaidResources=opt(SetOf(str)),
        memoryOverhead=opt(int, 0),
    ),
    "Label": Record(pools.Label, values="ValueSet", known=ON, ref=REF, addedBy=opt(str)),
    "LabelSelector": Record(LabelSelector, requirements=many("Requirement"), ref=REF),
    "Limit": Record(
        objects.Limit,
        type=str,
        minimum=MapOf(int),
        maximum=MapOf(int),
        defaultLimits=MapOf(int),
        defaultRequests=MapOf(int),
        maxRatio=MapOf(int),
        resolved=ON,
        ref=REF,
    ),
    "LimitRange": Record(objects.LimitRange, meta="Meta", limits=ListOf("Limit")),
    "Machine": Record(
        Machine,
        name=str,
        byDrivers=opt(SetOf(str)),
        labels=opt(MapOf(str)),
        capacity=opt(MapOf(int)),
        allocatable=opt(MapOf(int)),
        deductions=many(Pair(str, MapOf(int))),
        measured=OFF,
        described=ON,
    ),
    "Meta": Record(Meta, id="ObjectId", ref=Ref, unit="Unit", labels=opt(MapOf(TEXT)), annotations=opt(MapOf(TEXT))),
    "Namespace": Record(
        objects.Namespace,
        meta="Meta",
        nodeSelector=maybe(ListOf("Requirement")),
        openshiftSelector=maybe(ListOf("Requirement")),
        defaultTolerations=many("Toleration"),
        allowedTolerations=many("Toleration"),
    ),
    "Upgrade": Record(pools.Upgrade, surge=opt(str), unavailable=opt(str), isForced=OFF, image=opt(str)),
    "NodeClassRef": Record(pools.NodeClassRef, kind=str, name=str, ref=REF, defined=ON, others=many(str)),
    "ObjectId": Record(ObjectId, kind=str, namespace=or_null(str), name=str),
    "Pod": Record(
        pods.Pod,
        ref=Ref,
        labels=opt(MapOf(TEXT)),
        annotations=opt(MapOf(TEXT)),
        nodeName=maybe("Requirement"),
        nodeSelector=many("Requirement"),
        nodeAffinity=maybe(ListOf("Term")),
        volumeAffinity=many(ListOf("Term")),
        preferences=many("Preference"),
        tolerations=many("Toleration"),
        containers=many("Container"),
        podRequests=opt(MapOf(int)),
        podLimits=opt(MapOf(int)),
        overhead=opt(MapOf(int)),
        hostPorts=many("HostPort"),
        hostNetwork=OFF,
        affinity=many("PodTerm"),
        antiAffinity=many("PodTerm"),
        preferredAntiAffinity=many("PodTerm"),
        spreads=many("Spread"),
        priorityClass=opt(TEXT),
        priority=opt(or_null(int), 0),
        preempts=ON,
        runtimeClass=opt(TEXT),
        hasDeadline=OFF,
        hasLocalStorage=OFF,
        claims=many("Claim"),
        gaps=many("Gap"),
        serviceAccount=opt(TEXT),
        serviceAccountRef=REF,
        securityBreaches=many("SecurityBreach"),
    ),
    "PodDisruptionBudget": Record(
        objects.PodDisruptionBudget,
        meta="Meta",
        selector=or_null("LabelSelector"),
        minAvailable=maybe("Amount"),
        maxUnavailable=maybe("Amount"),
        resolved=ON,
    ),
    "PodTerm": Record(
        pods.PodTerm,
        topologyKey=str,
        selector=or_null("LabelSelector"),
        namespaces=many(str),
        namespaceSelector=maybe("LabelSelector"),
        matchLabelKeys=many(str),
        mismatchLabelKeys=many(str),
        ref=REF,
    ),
    "Pool": Record(
        pools.Pool,
        meta="Meta",
        name=str,
        ref=Ref,
        labels=opt(MapOf("Label")),
        unknownKeys=many(str),
        taints=many("Taint"),
        machines=opt(Machines, UNKNOWN_MACHINES),
        machinesRef=REF,
        size=opt("Size", pools.UNBOUNDED),
        capacityTypes=opt(SetOf(str)),
        platform=maybe(str),
        karpenter=maybe("Karpenter"),
        spillSteps=many("SpillStep"),
        purpose=opt(str),
        nodes=many("Pool"),
        kubernetesVersion=maybe("Version"),
        imageArch=maybe("Label"),
        autoScalingGroup=maybe("AutoScalingGroup"),
        autoscalerFlags=many("AutoscalerFlag"),
        unread=many("Unread"),
        upgrade=opt("Upgrade", pools.Upgrade()),
    ),
    "PostgresCluster": Record(objects.PostgresCluster, meta="Meta", instances=or_null(int), hasBudget=bool),
    "Preference": Record(Preference, weight=int, term="Term"),
    "PriorityClass": Record(objects.PriorityClass, meta="Meta", value=or_null(int), globalDefault=OFF, preempts=ON),
    "PriorityExpander": Record(objects.PriorityExpander, meta="Meta", priorities=ListOf(Pair(int, ListOf(str)))),
    "Quota": Record(objects.Quota, meta="Meta", hard=MapOf(int), scopes=many("Requirement")),
    "Requirement": Record(Requirement, key=TEXT, operator=opt(TEXT, "In"), values=many(TEXT), ref=REF, inline=OFF),
    "RollingUpdate": Record(
        RollingUpdate, maxSurge="Amount", maxUnavailable="Amount", ref=REF, stated=OFF, allAtOnce=OFF
    ),
    "RuntimeClass": Record(
        objects.RuntimeClass,
        meta="Meta",
        nodeSelector=many("Requirement"),
        tolerations=many("Toleration"),
        overhead=opt(MapOf(int)),
    ),
    "SecurityBreach": Record(
        pods.SecurityBreach,
        level=Choice(("baseline", "restricted")),
        what=str,
        ref=Ref,
        since=opt(int, 0),
        until=maybe(int),
        omission=OFF,
    ),
    "ResourceMutator": Record(objects.ResourceMutator, meta="Meta"),
    "SecurityMutator": Record(objects.SecurityMutator, meta="Meta"),
    "ServiceAccount": Record(objects.ServiceAccount, meta="Meta"),
    "Size": Record(
        pools.Size, minimum=opt(int, 0), maximum=maybe(int), known=ON, desired=maybe(int), ref=REF, perZone=OFF
    ),
    "SpillStep": Record(pools.SpillStep, machines=int, capacityType=str, pools=many(str), ref=REF),
    "Spread": Record(
        pods.Spread,
        topologyKey=str,
        maxSkew=int,
        selector=or_null("LabelSelector"),
        hard=ON,
        minDomains=opt(int, 1),
        honoursAffinity=ON,
        honoursTaints=OFF,
        matchLabelKeys=many(str),
        ref=REF,
    ),
    "StorageClass": Record(
        objects.StorageClass,
        meta="Meta",
        provisioner=opt(TEXT),
        bindsImmediately=ON,
        topologies=maybe(ListOf("Term")),
        isDefault=OFF,
        parameters=many(Pair(str, str)),
    ),
    "Taint": Record(
        Taint, key=TEXT, value=opt(TEXT), effect=opt(TEXT, "NoSchedule"), ref=REF, addedBy=opt(str), purpose=opt(str)
    ),
    "Term": Record(Term, requirements=ListOf("Requirement"), ref=REF),
    "Toleration": Record(
        Toleration,
        key=opt(TEXT),
        operator=opt(TEXT, "Equal"),
        value=opt(TEXT),
        effect=opt(TEXT),
        seconds=maybe(int),
        ref=REF,
    ),
    "UncheckedFile": Record(UncheckedFile, file=str, cause=opt(str), failsStrict=OFF),
    "Unit": Record(
        Unit,
        name=str,
        rendered=OFF,
        installedBy=opt(str),
        provisional=Converted(opt(str), "doubt", lambda doubt: doubt.reason if doubt else "", other_values),
    ),
    "UnknownResource": Record(objects.UnknownResource, meta="Meta"),
    "Unread": Record(
        pools.Unread, name=str, facts=Converted(FactNames, "facts", _names_of_facts, _facts_named), ref=REF
    ),
    "ValueSet": Record(ValueSet, values=opt(SetOf(str)), complement=OFF, absent=OFF, low=maybe(int), high=maybe(int)),
    "Version": Record(Version, major=int, minor=int),
    "Volume": Record(
        objects.Volume,
        meta="Meta",
        nodeAffinity=maybe(ListOf("Term")),
        claim=maybe(Pair(str, str)),
        storageClass=opt(TEXT),
        accessModes=many(str),
        size=maybe(int),
        volumeMode=opt(TEXT, "Filesystem"),
        driver=opt(str),
    ),
    "VolumeClaim": Record(
        objects.VolumeClaim,
        meta="Meta",
        storageClass=maybe(TEXT),
        volumeName=opt(TEXT),
        accessModes=many(str),
        size=maybe(int),
        volumeMode=opt(TEXT, "Filesystem"),
        selector=maybe("LabelSelector"),
    ),
    "Webhook": Record(
        Webhook,
        name=str,
        namespaces=many(str),
        namespaceSelector=maybe("LabelSelector"),
        selector=maybe("LabelSelector"),
        tolerations=many("Toleration"),
        nodeSelector=many("Requirement"),
        sidecarRequests=opt(MapOf(int)),
        ref=REF,
    ),
    "Workload": Record(
        Workload,
        meta="Meta",
        pod="Pod",
        replicas=opt(or_null(int), 1),
        replicasRef=REF,
        update=maybe("RollingUpdate"),
        claimTemplates=many("VolumeClaim"),
        startsInOrder=OFF,
        autoscaler=maybe("Autoscaler"),
        owners=many(Pair(str, str)),
        fragment=OFF,
        borrows=maybe(Pair(str, str)),
        replacesBorrowed=OFF,
        customResource=maybe("ObjectId"),
        runsAs=opt(str),
        suspended=OFF,
        isPending=OFF,
        ephemeralClaims=many("VolumeClaim"),
    ),
}
OBJECTS = {name: record for name, record in RECORDS.items() if any(row.name == "meta" for row in record.rows)}
"""What `objects` can hold, by the value of `class`."""

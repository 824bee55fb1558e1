"""Loads small repositories in-process."""

from podfit.model.settings import ClusterSettings
from podfit.sources.files.workspace import Workspace
from podfit.sources.load import load
from tests.support.repository import write

POD = ("spec", "template", "spec")


def deployment(name="web", pod=""):
    """Its pod spec starts on line 11, and `pod` on line 15."""
    extra = "".join(f"      {line}\n" for line in pod.splitlines())
    return f"""\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  replicas: 1
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata:
      labels: {{app: {name}}}
    spec:
      containers:
        - name: main
          image: nginx
{extra}"""


def patch(name="web", pool="gpu"):
    """The label is on line 9."""
    return f"""\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  template:
    spec:
      nodeSelector:
        pool: {pool}
"""


NODE_POOL = """\
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: burst}
spec:
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
"""

TEMPLATE = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
    spec:
      priorityClassName: high
      containers:
        - name: main
          image: nginx
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
"""


def chart(folder="charts/web", extra=""):
    return {
        f"{folder}/Chart.yaml": f"apiVersion: v2\nname: {folder.rpartition('/')[2]}\nversion: 1.0.0\n{extra}",
        f"{folder}/values.yaml": "replicaCount: 2\nresources:\n  requests:\n    cpu: 100m\nnodeSelector: {}\n",
        f"{folder}/templates/deployment.yaml": TEMPLATE,
    }


def loaded(root, files, *paths, cluster=None, stdin=None, **workspace):
    write(root, files)
    asked = [root / path for path in paths or (".",)]
    return load(Workspace(root, root, **workspace), asked, cluster or ClusterSettings(), stdin)


def of_kind(result, kind="Deployment"):
    return [document for document in result.documents if document.kind == kind]


def names(result):
    return sorted(document.data["metadata"]["name"] for document in of_kind(result))


def pod(document):
    return document.data["spec"]["template"]["spec"]


def place(document, *path):
    span = document.ref.child(*path).span()
    return f"{span.file}:{span.line}"


def reasons(result):
    return {each.file: each.reason for each in result.skipped}

"""A case, what was seen of it, and the JSON-lines recording that holds both."""

import gzip
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tests.support.repository import write

ADMISSION_PLUGINS = ("ExtendedResourceToleration", "PodNodeSelector", "PodTolerationRestriction")


@dataclass(frozen=True)
class Case:
    objects: list
    steps: list  # what to do with the objects: {"do": name, ...}, as observers/steps.py reads them
    admission: list = field(default_factory=list)
    id: str = ""  # family-seed-number
    seen: list = field(default_factory=list)  # one entry for each step that was taken
    kubernetes: str = ""

    @property
    def family(self):
        return self.id.rsplit("-", 2)[0]

    def seen_at(self, step):
        """What was seen at the first such step; empty if there was none."""
        return next((seen for taken, seen in zip(self.steps, self.seen, strict=False) if taken["do"] == step), {})

    def deployed(self):
        """What became of each workload, other than the DaemonSets, when all were deployed."""
        fates = self.seen_at("deploy").get("fates", {})
        return {name: fate for name, fate in fates.items() if not name.startswith("DaemonSet/")}

    def fates_alone(self):
        """What became of the workloads that had the cluster to themselves."""
        return self.deployed() if len(self.deployed()) == 1 else self.seen_at("alone").get("fates", {})

    def line(self):
        return json.dumps(asdict(self), separators=(",", ":")) + "\n"

    def write_folder(self, folder):
        """The case as a user's repository."""
        plugins = {name: name in self.admission for name in ADMISSION_PLUGINS}
        settings = f"admission: {json.dumps(plugins)}\n"
        if self.kubernetes:
            settings += f'kubernetesVersion: "{".".join(self.kubernetes.lstrip("v").split(".")[:2])}"\n'
        return write(folder, {"case.yaml": self.objects, ".podfit.yaml": settings})


def open_recording(path, mode):
    return (gzip.open if Path(path).suffix == ".gz" else open)(path, mode + "t", encoding="utf-8")


def read_recording(path):
    with open_recording(path, "r") as lines:
        return [Case(**json.loads(line)) for line in lines if line.endswith("\n")]  # it may still be growing

"""The machine tables that ship with podfit."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from podfit.model.reporting.wording import nearest

AWS, GCP, AZURE = "aws", "gcp", "azure"
CLOUDS = (AWS, GCP, AZURE)
FOLDER = Path(__file__).parent / "machines"


class MachineType(NamedTuple):
    name: str
    vcpu: int
    memory_mib: int
    arch: str
    gpu_count: int = 0
    gpu_vendor: str = ""
    gpu_name: str = ""
    max_pods: int = 0
    """AWS only: as many as its network interfaces have addresses for."""
    local_disk_gb: int = 0
    hypervisor: str = ""


@cache
def table(cloud: str) -> Mapping[str, MachineType]:
    return read_table(FOLDER / f"{cloud}.csv")


def read_table(path: Path) -> Mapping[str, MachineType]:
    """By lower-case name, since Azure ignores case."""
    lines = path.read_text(encoding="utf-8").splitlines()
    types = {}
    for line in lines[1:]:
        name, vcpu, memory, arch, gpus, vendor, gpu, pods, disk, hypervisor = line.split(",")
        types[name.lower()] = MachineType(
            name, int(vcpu), int(memory), arch, int(gpus or 0), vendor, gpu, int(pods or 0), int(disk or 0), hypervisor
        )
    return types


def cloud_of(name: str) -> str:
    """The only table that a type spelt this way could be in."""
    return AZURE if "_" in name else AWS if "." in name else GCP


def find(name: str, cloud: str | None = None) -> MachineType | None:
    cloud = cloud or cloud_of(name)
    return table(cloud).get(name.lower()) or (_custom_gce_type(name) if cloud == GCP else None)


def _custom_gce_type(name: str) -> MachineType | None:
    """`custom-4-8192` and `n2-custom-4-8192-ext` state their own size."""
    _, custom, size = name.removesuffix("-ext").partition("custom-")
    vcpu, _, memory = size.partition("-")
    if not (custom and size.isascii() and len(size) < 16 and vcpu.isdigit() and memory.isdigit()):
        return None
    return MachineType(name, int(vcpu), int(memory), "arm64" if name.startswith("n4a-") else "amd64")


def nearest_type(name: str) -> str | None:
    """What a type that no table has may be a slip for."""
    return nearest(name, (each.name for each in table(cloud_of(name)).values()), 0.8)

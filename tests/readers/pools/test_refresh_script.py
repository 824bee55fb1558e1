import gzip
import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from podfit.readers.platforms.tables import FOLDER, MachineType, find, read_table, table
from tests.support.repository import ROOT, write


@pytest.fixture
def refresh(tmp_path):
    shutil.copytree(FOLDER, tmp_path / "tables")

    def run(cloud, source):
        command = [sys.executable, ROOT / "scripts/refresh-machine-tables", f"--{cloud}", source, "--tables", "tables"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        rows = read_table(tmp_path / "tables" / f"{cloud}.csv")
        assert rows.keys() >= table(cloud).keys()
        return result, [row for name, row in rows.items() if table(cloud).get(name) != row]

    return run


def test_aws(tmp_path, refresh):
    entry = {
        "VCpuInfo": {"DefaultVCpus": 4},
        "MemoryInfo": {"SizeInMiB": 16384},
        "ProcessorInfo": {"SupportedArchitectures": ["arm64"]},
        "GpuInfo": {"Gpus": [{"Count": 0, "Manufacturer": "NVIDIA", "Name": "X 1"}]},
        "NetworkInfo": {
            "DefaultNetworkCardIndex": 0,
            "NetworkCards": [{"MaximumNetworkInterfaces": 4}],
            "Ipv4AddressesPerInterface": 15,
        },
    }
    with zipfile.ZipFile(tmp_path / "moto.whl", "w") as wheel:
        content = json.dumps({"g99.xlarge": entry, "mac9.metal": entry}).encode()
        wheel.writestr("moto/ec2/resources/instance_types.json.gz", gzip.compress(content))
    assert refresh("aws", "moto.whl")[1] == [MachineType("g99.xlarge", 4, 16384, "arm64", 1, "nvidia", "x-1", 58)]


def test_gcp(tmp_path, refresh):
    files = {
        "tools/machinetypes.csv": "NAME\ng2-new-4;4;False;16.00;;\na9-new-8;8;False;32.00;;\ne2-micro;2;True;1.00;;\n",
        "build/gcp.yml": "compute: {instance: {g2-new-4: {l4: 0.5, local-ssd: 375}, e2-micro: {cpu: 0.25}}}",
    }
    result, changed = refresh("gcp", write(tmp_path / "source", files))
    assert changed == [MachineType("g2-new-4", 4, 16384, "amd64", 1, "nvidia", "nvidia-l4", 0, 375)]
    assert "left out a9-new-8" in result.stdout


def test_azure(tmp_path, refresh):
    sizes = [("DS1_v2", 1, 3072, 0), ("E8-2ps_v99", 8, 65536, 0), ("ND9_MI999X_v9", 9, 1024, 2)]
    text = "".join(
        f'{{\nInstanceType: "Standard_{name}",\nSkuFamily: "x",\nVCPU: {vcpu},\nMemoryMb: {memory},\nGPU: {gpus},\n'
        f'Architecture: "{"arm64" if "ps" in name else "amd64"}",\n}},\n'
        for name, vcpu, memory, gpus in sizes
    )
    source = write(tmp_path / "source", {"cluster-autoscaler/cloudprovider/azure/azure_instance_types.go": text})
    assert refresh("azure", source)[1] == [
        MachineType("Standard_E8-2ps_v99", 2, 65536, "arm64"),
        MachineType("Standard_ND9_MI999X_v9", 9, 1024, "amd64", 2, "amd", "mi999x"),
    ]


def test_a_wrong_source_changes_nothing(refresh):
    result, changed = refresh("aws", "missing.whl")
    assert (result.returncode, changed) == (2, [])
    assert "missing.whl cannot be used" in result.stderr


def test_a_custom_gce_type_states_its_own_size():
    assert find("n2-custom-6-20480-ext")[1:3] == (6, 20480)
    assert find("n2-custom-6") is None

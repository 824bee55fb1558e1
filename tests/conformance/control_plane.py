"""Starts etcd, kube-apiserver, kube-scheduler and kube-controller-manager on loopback, and always stops them."""

import json
import os
import secrets
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.conformance.client import LOOPBACK, Client

API_PROGRAMS = ("etcd", "kube-apiserver", "openssl")
PROGRAMS = (*API_PROGRAMS, "kube-scheduler", "kube-controller-manager")

# The node-lifecycle controller is left out: it would taint nodes that have no kubelet.
CONTROLLERS = "deployment,replicaset,statefulset,daemonset,job,disruption,resourcequota,persistentvolume-binder"
# Each of these waits for a controller that is not run.
DISABLED_ADMISSION = "TaintNodesByCondition,StorageObjectInUseProtection"
START_SECONDS = 300


class ControlPlane:
    """A context manager. Once entered it has `client`, `kubeconfig` (a path) and `version`.

    `api_only` leaves out the scheduler and the controllers. `admission` names plugins to enable beside the default
    ones, and `controllers` more controllers. `extender_port` is the loopback port of a scheduler extender. Pods of the
    priority classes in `limited_classes` need a quota that covers them.
    """

    def __init__(self, api_only=False, admission=(), extender_port=None, controllers=(), limited_classes=()):
        self.api_only = api_only
        self.admission = tuple(admission)
        self._extender_port = extender_port
        self._controllers = controllers
        self._limited_classes = limited_classes
        self._processes = {}

    def __enter__(self):
        with ExitStack() as stack:
            self._stack = stack
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="podfit-control-plane-")))
            self._start_api_server()
            if not self.api_only:
                self._start_scheduler()
                self._start_controllers()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def check_alive(self):
        for name, process in self._processes.items():
            if process.poll() is not None:
                raise RuntimeError(f"{name} exited with {process.returncode}:\n{self._log(name)}")

    def _log(self, name):
        return (self._folder / f"{name}.log").read_text(errors="replace")[-2000:]

    def _run(self, name, **flags):
        arguments = [f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items()]
        with open(self._folder / f"{name}.log", "wb") as log:
            # Collecting garbage less often trades memory for speed.
            environment = {**os.environ, "GOGC": "400"}
            process = subprocess.Popen([name, *arguments], env=environment, stdout=log, stderr=log)
        self._processes[name] = process
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)  # nothing is worth a graceful stop: the data is thrown away

    def _start_api_server(self):
        store_port, peer_port, port = _free_ports(3)
        store, peer = f"http://{LOOPBACK}:{store_port}", f"http://{LOOPBACK}:{peer_port}"
        self._run(
            "etcd",
            data_dir=self._folder / "etcd",
            listen_client_urls=store,
            advertise_client_urls=store,
            listen_peer_urls=peer,
            initial_advertise_peer_urls=peer,
            initial_cluster=f"default={peer}",
            unsafe_no_fsync="true",
            log_level="error",
        )
        key, certificate, token = self._folder / "key.pem", self._folder / "certificate.pem", secrets.token_hex(16)
        request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN=podfit -addext subjectAltName=IP:{LOOPBACK}"
        subprocess.run(
            ["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
        )
        (self._folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        self._run(
            "kube-apiserver",
            etcd_servers=store,
            bind_address=LOOPBACK,
            advertise_address=LOOPBACK,
            secure_port=port,
            endpoint_reconciler_type="none",
            tls_cert_file=certificate,
            tls_private_key_file=key,
            token_auth_file=self._folder / "tokens.csv",
            anonymous_auth="false",
            service_account_key_file=key,
            service_account_signing_key_file=key,
            service_account_issuer=f"https://{LOOPBACK}:{port}",
            service_cluster_ip_range="10.0.0.0/24",
            disable_admission_plugins=DISABLED_ADMISSION + ",ServiceAccount" * self.api_only,
            admission_control_config_file=self._write("admission.json", _admission(self._limited_classes)),
            enable_admission_plugins=",".join(self.admission),
            enable_priority_and_fairness="false",
            allow_privileged="true",
            profiling="false",
        )
        self.client = Client(port, token, certificate)
        self._stack.callback(self.client.close)
        self.kubeconfig = self._write("kubeconfig", _kubeconfig(port, token, certificate))
        self._await_api_server()
        self.version = self.client.request("GET", "/version").checked()["gitVersion"]

    def _await_api_server(self):
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            self.check_alive()
            try:
                if all(self.client.request("GET", path).ok for path in ("/readyz", "/api/v1/namespaces/default")):
                    return
            except OSError:
                pass  # not listening yet
            time.sleep(0.1)
        raise TimeoutError(f"kube-apiserver did not become ready:\n{self._log('kube-apiserver')}")

    def _start_scheduler(self):
        configuration = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": str(self.kubeconfig), "qps": 5000, "burst": 5000},
            "leaderElection": {"leaderElect": False},
            "percentageOfNodesToScore": 100,
            "podInitialBackoffSeconds": 1,
            "podMaxBackoffSeconds": 1,
        }
        if self._extender_port:
            address = f"http://{LOOPBACK}:{self._extender_port}"
            configuration["extenders"] = [
                {"urlPrefix": address, "filterVerb": "filter", "nodeCacheCapable": True, "httpTimeout": "120s"}
            ]
        # A pod can miss the deletion of its victims, and then waits for the next retry of all Pending pods: by default
        # five minutes. Preempting in step with scheduling chooses the same victims, without most of those races.
        self._run(
            "kube-scheduler",
            config=self._write("scheduler.json", configuration),
            secure_port=0,
            feature_gates="SchedulerAsyncPreemption=false",
            pod_max_in_unschedulable_pods_duration="10s",
        )

    def _start_controllers(self):
        self._run(
            "kube-controller-manager",
            kubeconfig=self.kubeconfig,
            controllers=",".join((CONTROLLERS, *self._controllers)),
            leader_elect="false",
            secure_port=0,
            kube_api_qps=5000,
            kube_api_burst=5000,
            pvclaimbinder_sync_period="1s",
            horizontal_pod_autoscaler_sync_period="1s",
            flex_volume_plugin_dir=self._folder / "plugins",
        )

    def _write(self, name, content):
        path = self._folder / name
        path.write_text(json.dumps(content))
        return path


def _free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


def _admission(limited_classes):
    version = {"apiVersion": "apiserver.config.k8s.io/v1"}
    scope = {"scopeName": "PriorityClass", "operator": "In", "values": list(limited_classes)}
    limited = [{"resource": "pods", "matchScopes": [scope]}] if limited_classes else []
    quota = {**version, "kind": "ResourceQuotaConfiguration", "limitedResources": limited}
    return {**version, "kind": "AdmissionConfiguration", "plugins": [{"name": "ResourceQuota", "configuration": quota}]}


def _kubeconfig(port, token, certificate):
    cluster = {"server": f"https://{LOOPBACK}:{port}", "certificate-authority": str(certificate)}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "local", "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "admin"}}],
        "current-context": "local",
    }

"""Against a real API server, controller manager and Dask operator, with a stand-in node.

The cluster's DNS does not exist here, so the scheduler is reached as a load balancer on
loopback, and the operator's idle timeout, which would look its name up, is off.
"""

import os
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from isoshift_cluster.kubernetes import OWN_KEYS
from isoshift_cluster.kubernetes_objects import cluster_object
from isoshift_cluster.profiles import configured
from tests.cluster.processes import SERVERS, background, eventually, free_ports
from tests.cluster.stand_in_node import BROKEN_IMAGE, kubectl, listed, stand_in_node
from tests.cluster.work import results, words

operator = pytest.importorskip("dask_kubernetes.operator")
if not all(map(shutil.which, ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl"])):
    pytest.skip("needs Kubernetes' servers", allow_module_level=True)

MANIFESTS = Path(__file__).parents[2] / "deploy" / "kubernetes"
CRDS = Path(operator.__file__).parent / "deployment/helm/dask-kubernetes-operator/crds"
ACCOUNT = "system:serviceaccount:isoshift:isoshift"


@pytest.fixture(scope="module", autouse=True)
def kubernetes(tmp_path_factory):
    """The manifests are applied, and KUBECONFIG holds the token of their service account."""
    folder = tmp_path_factory.mktemp("kubernetes")
    admin, own = folder / "kubeconfig", folder / "account"
    with (
        pytest.MonkeyPatch.context() as patch,
        background([SERVERS / "kubernetes.sh", folder, *free_ports(3)], folder / "log"),
    ):
        patch.setenv("ADMIN_KUBECONFIG", str(admin))
        for name in ("NO_PROXY", "no_proxy"):
            patch.setenv(name, "127.0.0.1")
        eventually((folder / "etcd").exists)
        eventually(lambda: kubectl("get", "--raw", "/readyz", check=False) == "ok")
        kubectl("create", "--validate=false", "--filename", CRDS, check=False)
        kubectl("wait", "--for=condition=Established", "crd/daskclusters.kubernetes.dask.org")
        kubectl("apply", "--validate=strict", "--kustomize", MANIFESTS)
        config = yaml.safe_load(admin.read_text())
        config["users"][0]["user"]["token"] = kubectl("create", "token", "isoshift").strip()
        own.write_text(yaml.safe_dump(config))
        patch.setenv("KUBECONFIG", str(own))
        controller = ["-m", "dask_kubernetes.operator.controller", "--namespace=isoshift"]
        kopf = [sys.executable, "-m", "kopf", "run", "--standalone", *controller]
        with background(kopf, folder / "operator", env={**os.environ, "KUBECONFIG": str(admin)}):
            yield admin


def profile(folder, **changes):
    settings = yaml.safe_load((MANIFESTS / "profile.yaml").read_text())
    (path := folder / "profile.yaml").write_text(
        yaml.safe_dump({**settings, "idle-timeout": 0, **changes})
    )
    return str(path)


def standard_cluster(folder, **changes):
    with configured("kubernetes", profile(folder, **changes), OWN_KEYS) as settings:
        return cluster_object(settings)


def test_the_batch_job_gets_a_restricted_pod():
    [pod] = eventually(lambda: listed("pods", "--selector=job-name=isoshift-run"))
    assert pod["spec"]["serviceAccountName"] == "isoshift"


def test_the_account_can_do_little():
    def may(verb, kind):
        return kubectl("auth", "can-i", verb, kind, "--as", ACCOUNT, check=False).strip() == "yes"

    assert may("create", "daskclusters")
    assert not any(
        may(*each) for each in [("get", "secrets"), ("create", "pods"), ("list", "nodes")]
    )


def test_our_cluster_has_no_unknown_field(tmp_path):
    extras = {"secret": "keys", "service-account": "reader", "env": {"A": 1}, "idle-timeout": None}
    content = yaml.safe_dump(standard_cluster(tmp_path, **extras))
    words = ["create", "--dry-run=server", "--validate=strict", "--filename=-"]
    assert "created" in kubectl(*words, content=content)


def test_the_policy_for_dataplane_v2_is_valid():
    component = MANIFESTS / "gke-dataplane-v2" / "network-policy.yaml"
    words = ["create", "--dry-run=server", "--validate=strict", "--filename", component]
    assert "created" in kubectl(*words)


def test_a_run_gives_the_same_tables_and_leaves_nothing(inputs, undisturbed, command, tmp_path):
    [port] = free_ports(1)
    changes = {"scheduler-service-type": "LoadBalancer", "service-account": "isoshift"}
    cluster = standard_cluster(tmp_path, **changes)
    cluster["spec"]["scheduler"]["service"]["ports"][0]["port"] = port
    chosen = "kubernetes:" + profile(tmp_path, **{"custom-cluster-spec": cluster})
    with stand_in_node(tmp_path, port) as seen:
        command(*words("run", inputs, tmp_path / "out"), "--cluster", chosen, "--workers", 1)
    assert results(tmp_path / "out") == undisturbed["run"]
    [policy] = listed("networkpolicies")
    pods = [item for item in seen.values() if item["kind"] == "Pod"]
    assert len(pods) == 2
    [worker] = [pod for pod in pods if pod["spec"]["serviceAccountName"] == "isoshift"]
    assert worker["metadata"]["labels"]["azure.workload.identity/use"] == "true"
    assert worker["metadata"]["labels"]["app.kubernetes.io/name"] == "isoshift"
    assert not any("projected" in volume for volume in worker["spec"]["volumes"])
    for pod in pods:
        assert (
            policy["spec"]["podSelector"]["matchLabels"].items()
            <= pod["metadata"]["labels"].items()
        )
    assert not listed("daskclusters")
    eventually(lambda: not listed("deployments,services,daskworkergroups"))


def test_an_image_that_cannot_be_pulled_is_reported(
    inputs, command, tmp_path, kubernetes, monkeypatch
):
    monkeypatch.setenv("KUBECONFIG", str(kubernetes))
    chosen = "kubernetes:" + profile(tmp_path, image=BROKEN_IMAGE)
    with stand_in_node(tmp_path, None):
        message = command(*words("run", inputs, tmp_path / "out"), "--cluster", chosen, fails=True)
    assert "scheduler pod cannot start: ImagePullBackOff" in message
    assert not listed("daskclusters")

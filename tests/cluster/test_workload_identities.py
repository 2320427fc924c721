"""The manifests are read as data. Nothing is sent to any of these addresses."""

import shutil
import subprocess
from ipaddress import ip_address, ip_network
from pathlib import Path

import pytest
import yaml

from isoshift_cluster.kubernetes_objects import LABELS, policy_object

MANIFESTS = Path(__file__).parents[2] / "deploy" / "kubernetes"
POLICY = yaml.safe_load((MANIFESTS / "network-policy.yaml").read_text())
ANY_HOST = "203.0.113.7"
NODE_CREDENTIALS = [("169.254.169.254", 80), ("fd00:ec2::254", 80), ("168.63.129.16", 80)]


def may_reach(objects, address, port, protocol="TCP"):
    """Whether an isoshift pod may connect to an address outside the cluster."""
    specs = [each["spec"] for each in objects if each["kind"] == "NetworkPolicy"]
    assert all(spec["podSelector"] == {"matchLabels": LABELS} for spec in specs)

    def is_host(peer):
        return "ipBlock" in peer and ip_address(address) in ip_network(peer["ipBlock"]["cidr"])

    def is_port(entry):
        return (entry["port"], entry.get("protocol", "TCP")) == (port, protocol)

    return any(
        ("to" not in rule or any(map(is_host, rule["to"])))
        and ("ports" not in rule or any(map(is_port, rule["ports"])))
        for spec in specs
        for rule in spec["egress"]
    )


@pytest.fixture
def built(tmp_path):
    """The objects, with a component turned on as the manual says."""
    if not shutil.which("kubectl"):
        pytest.skip("needs kubectl")

    def build(component):
        folder = shutil.copytree(MANIFESTS, tmp_path / component)
        file = folder / "kustomization.yaml"
        file.write_text(file.read_text().replace(f"# - {component}\n", f"- {component}\n"))
        return list(yaml.safe_load_all(subprocess.check_output(["kubectl", "kustomize", folder])))

    return build


@pytest.mark.parametrize(
    "destination",
    [
        pytest.param((ANY_HOST, 53, "UDP"), id="names"),
        pytest.param((ANY_HOST, 443), id="IRSA and Azure"),
        pytest.param(("169.254.170.23", 80), id="EKS Pod Identity"),
        pytest.param(("fd00:ec2::23", 80), id="EKS Pod Identity on IPv6"),
        pytest.param(("169.254.169.252", 988), id="GKE"),
    ],
)
def test_keys_can_be_fetched_by_default(destination):
    assert may_reach([POLICY], *destination)


@pytest.mark.parametrize("component", ["none", "azure"])
def test_a_nodes_own_credentials_stay_out_of_reach(built, component):
    objects = built(component)
    assert not any(may_reach(objects, *each) for each in [*NODE_CREDENTIALS, (ANY_HOST, 80)])


def test_dataplane_v2_opens_its_metadata_server_alone(built):
    objects = built("gke-dataplane-v2")
    assert [may_reach(objects, *each) for each in NODE_CREDENTIALS] == [True, False, False]
    policies = [each for each in objects if each["kind"] == "NetworkPolicy"]
    assert [each["metadata"]["namespace"] for each in policies] == ["isoshift"] * 2


def test_azure_labels_the_jobs_pod(built):
    [job] = [each for each in built("azure") if each["kind"] == "Job"]
    labels = job["spec"]["template"]["metadata"]["labels"]
    assert labels == {**LABELS, "azure.workload.identity/use": "true"}


def test_the_runs_own_policy_leaves_outgoing_traffic_alone():
    spec = policy_object({"apiVersion": "v1", "metadata": {"name": "a", "uid": "b"}})["spec"]
    assert "egress" not in spec
    assert "Egress" not in spec.get("policyTypes", [])

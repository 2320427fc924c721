"""The DaskCluster object that we ask the Dask operator for."""

import copy
import uuid
from pathlib import Path
from typing import Any

import yaml

from isoshift_cluster.settings import worker_environment
from isoshift_schemas.errors import IsoshiftError

LABELS = {"app.kubernetes.io/name": "isoshift"}
"""The network policy selects these."""
AZURE_IDENTITY = {"azure.workload.identity/use": "true"}
"""Azure gives an account's identity only to pods with this label. Other clouds ignore it."""
DATA_FOLDER = "/data"
IDLE_SECONDS = 1800
"""The operator deletes a cluster that is idle this long, as after its client was killed."""
RESOURCES = {"requests": {"cpu": "1", "memory": "3Gi"}, "limits": {"memory": "3Gi"}}
USER = 10001


def cluster_object(settings: dict[str, Any]) -> dict[str, Any]:
    if custom := settings.get("custom-cluster-spec"):
        is_file = isinstance(custom, str)
        cluster = yaml.safe_load(Path(custom).read_bytes()) if is_file else copy.deepcopy(custom)
    else:
        cluster = _standard_cluster(settings)
    cluster["spec"]["worker"]["replicas"] = 0
    cluster["metadata"].setdefault("labels", {}).update(LABELS)
    return cluster


def policy_object(cluster: dict[str, Any]) -> dict[str, Any]:
    """The operator's scheduler asks for no password, so other namespaces must not reach it."""
    name, uid = cluster["metadata"]["name"], cluster["metadata"]["uid"]
    owner = {"apiVersion": cluster["apiVersion"], "kind": "DaskCluster", "name": name, "uid": uid}
    operator = {"matchLabels": {"app.kubernetes.io/name": "dask-kubernetes-operator"}}
    peers = [{"podSelector": {}}, {"namespaceSelector": {}, "podSelector": operator}]
    return {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"name": name, "ownerReferences": [owner]},
        "spec": {
            "podSelector": {"matchLabels": {"dask.org/cluster-name": name}},
            "ingress": [{"from": peers}],
        },
    }


def _standard_cluster(settings: dict[str, Any]) -> dict[str, Any]:
    from dask_kubernetes.operator import make_cluster_spec

    if not settings["image"] or settings["image"].startswith("ghcr.io/dask/dask:"):
        raise IsoshiftError(
            "--cluster kubernetes needs an image that has isoshift; "
            "build deploy/Dockerfile and name it as `image` in the profile"
        )
    given = settings.get("env") or []
    variables = _as_list(worker_environment()) + (
        _as_list(given) if isinstance(given, dict) else given
    )
    idle = settings.get("idle-timeout")
    cluster = make_cluster_spec(
        f"isoshift-{uuid.uuid4().hex[:8]}",
        image=settings["image"],
        resources=settings.get("resources") or RESOURCES,
        env=list({variable["name"]: variable for variable in variables}.values()),
        scheduler_service_type=settings["scheduler-service-type"],
        idle_timeout=IDLE_SECONDS if idle is None else idle,
    )
    scheduler, worker = (cluster["spec"][role]["spec"] for role in ("scheduler", "worker"))
    scheduler["containers"][0]["args"] = ["dask", "scheduler", "--no-dashboard"]
    del worker["containers"][0]["ports"]
    worker["containers"][0]["args"] = [
        *("dask", "worker", "--name", "$(DASK_WORKER_NAME)", "--nthreads", "1"),
        *("--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    ]
    for pod in (scheduler, worker):
        _confine(pod)
    if claim := settings.get("volume-claim"):
        _mount(worker, "data", DATA_FOLDER, persistentVolumeClaim={"claimName": claim})
    if secret := settings.get("secret"):
        worker["containers"][0]["envFrom"] = [{"secretRef": {"name": secret}}]
    if account := settings.get("service-account"):
        worker["serviceAccountName"] = account
        cluster["spec"]["worker"]["metadata"] = {"labels": dict(AZURE_IDENTITY)}
    return cluster


def _confine(pod: dict[str, Any]) -> None:
    """To Kubernetes' restricted standard, and with no access to its API."""
    # A workload identity does not use this token, but one that its cloud issues separately.
    pod["automountServiceAccountToken"] = False
    pod["securityContext"] = {
        "runAsNonRoot": True,
        "runAsUser": USER,
        "fsGroup": USER,
        "fsGroupChangePolicy": "OnRootMismatch",
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    pod["containers"][0]["securityContext"] = {
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
    }
    _mount(pod, "scratch", "/tmp", emptyDir={})


def _mount(pod: dict[str, Any], name: str, path: str, **source: Any) -> None:
    pod.setdefault("volumes", []).append({"name": name, **source})
    pod["containers"][0].setdefault("volumeMounts", []).append({"name": name, "mountPath": path})


def _as_list(variables: dict[str, Any]) -> list[dict[str, str]]:
    return [{"name": name, "value": str(value)} for name, value in variables.items()]

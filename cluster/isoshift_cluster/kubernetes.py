"""Workers in pods, through the Dask operator."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from distributed import Client

from isoshift_cluster.fleets import Demand, tended
from isoshift_cluster.kubernetes_objects import cluster_object, policy_object
from isoshift_cluster.profiles import configured, require_extra, whole_number
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

OWN_KEYS = ("maximum-workers", "volume-claim", "secret", "service-account")
DEFAULT_MOST_WORKERS = 32
HOPELESS = (
    "ImagePullBackOff",
    "InvalidImageName",
    "CrashLoopBackOff",
    "CreateContainerConfigError",
)
PATIENCE_SECONDS = 900
"""For a first pod, which may wait for a new node and a large image."""


@contextmanager
def kubernetes_client(workers: int | None, profile: str | None = None) -> Iterator[Client]:
    require_extra("dask_kubernetes.operator", "kubernetes")
    from dask_kubernetes.operator import KubeCluster

    with ExitStack() as stack:
        settings = stack.enter_context(configured("kubernetes", profile, OWN_KEYS))
        most = whole_number(settings, "maximum-workers", workers or DEFAULT_MOST_WORKERS)
        wanted = cluster_object(settings)
        # KubeCluster could create it, but would wait for ever on a scheduler that cannot start.
        with _explained():
            pods = Pods(wanted, settings["namespace"], min(most, workers or most))
            pods.create()
        stack.callback(pods.delete)
        with _explained():
            pods.shield()
            pods.await_scheduler(settings["resource-timeout"])
            cluster = stack.enter_context(
                KubeCluster.from_name(pods.name, namespace=pods.namespace, quiet=True)
            )
        client = stack.enter_context(Client(cluster.scheduler_address))
        stack.enter_context(tended(client, pods))
        yield client


class Pods:
    def __init__(self, wanted: dict[str, Any], namespace: str | None, most: int) -> None:
        import kr8s
        from kr8s.objects import new_class

        self.api = kr8s.api()
        self.name, self.most, self.replicas = wanted["metadata"]["name"], most, 0
        self.namespace = namespace or wanted["metadata"].get("namespace") or self.api.namespace
        kind = new_class("DaskCluster", "kubernetes.dask.org/v1", asyncio=False)
        self.cluster = kind(wanted, namespace=self.namespace, api=self.api)
        self.waiting_since = self.next_look = time.monotonic()
        self.told: set[str] = set()

    def create(self) -> None:
        self.cluster.create()

    def shield(self) -> None:
        import kr8s
        from kr8s.objects import NetworkPolicy

        cluster = self.cluster.raw.to_dict()
        if cluster["spec"]["scheduler"]["service"].get("type", "ClusterIP") != "ClusterIP":
            return  # Its owner has chosen to reach it from outside.
        try:
            NetworkPolicy(policy_object(cluster), namespace=self.namespace, api=self.api).create()
        except kr8s.ServerError as error:
            if error.response is None or error.response.status_code != 403:
                raise
            log.info("the network policy is left to the namespace, as this account may make none")

    def delete(self) -> None:
        import kr8s

        try:
            with _explained(), suppress(kr8s.NotFoundError):
                self.cluster.delete()
        except IsoshiftError as error:
            log.warning("pods may be left (%s); kubectl delete daskcluster %s", error, self.name)

    def await_scheduler(self, operator_seconds: float) -> None:
        while not any(pod.ready() for pod in self._list("pods", "scheduler")):
            self.cluster.refresh()
            waited = time.monotonic() - self.waiting_since
            if "phase" not in self.cluster.raw.get("status", {}) and waited > operator_seconds:
                raise IsoshiftError(
                    f"no Dask operator took up the cluster in {operator_seconds} s; "
                    f"install one that watches the namespace {self.namespace}"
                )
            self._check("scheduler")
            time.sleep(1)

    def meet(self, demand: Demand) -> None:
        wanted = min(self.most, max(demand.workers, min(1, self.replicas)))
        now = time.monotonic()
        if demand.present or not demand.has_tasks:
            self.waiting_since = now
        with _explained():
            # Each shrinking costs the operator several requests, so it goes by halves.
            if wanted > self.replicas or wanted <= self.replicas // 2 < self.replicas:
                self.cluster.patch({"spec": {"worker": {"replicas": wanted}}})
                self.replicas = wanted
            if now > self.waiting_since and now >= self.next_look:
                self.next_look = now + 3
                self._check("worker")

    def _check(self, role: str) -> None:
        for reason, message in self._obstacles(role):
            if reason in HOPELESS or ("forbidden" in message and "quota" not in message):
                raise IsoshiftError(f"the {role} pod cannot start: {reason}: {message}")
            if reason not in self.told:
                self.told.add(reason)
                log.info("waiting for a %s pod: %s %s", role, reason, message)
        if time.monotonic() - self.waiting_since > PATIENCE_SECONDS:
            reasons = ", ".join(sorted(self.told)) or "no reason given"
            raise IsoshiftError(f"no {role} pod started in {PATIENCE_SECONDS} s ({reasons})")

    def _obstacles(self, role: str) -> Iterator[tuple[str, str]]:
        states: list[dict[str, Any]] = []
        for item in [*self._list("deployments", role), *self._list("pods", role)]:
            status = item.raw.get("status", {})
            states += [
                each["state"].get("waiting", {}) for each in status.get("containerStatuses", [])
            ]
            failing = {("ReplicaFailure", "True"), ("PodScheduled", "False")}
            states += [
                c for c in status.get("conditions", []) if (c["type"], c["status"]) in failing
            ]
        return (
            (state["reason"], state.get("message", "")) for state in states if "reason" in state
        )

    def _list(self, kind: str, role: str) -> list[Any]:
        labels = {"dask.org/cluster-name": self.name, "dask.org/component": role}
        return list(self.api.get(kind, namespace=self.namespace, label_selector=labels))


@contextmanager
def _explained() -> Iterator[None]:
    import httpx
    import kr8s

    try:
        yield
    except kr8s.ServerError as error:
        is_unknown = error.response is not None and error.response.status_code == 404
        remedy = "install the Dask operator and create the namespace" if is_unknown else "mend that"
        raise IsoshiftError(f"Kubernetes refused: {error}; {remedy}") from error
    except (httpx.HTTPError, kr8s.APITimeoutError, ValueError) as error:
        raise IsoshiftError(f"Kubernetes cannot be reached: {error}; check KUBECONFIG") from error

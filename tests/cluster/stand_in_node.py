"""Stands in for a kubelet and a load balancer: runs Dask pods' commands as loopback processes."""

import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

from tests.cluster.processes import background

BROKEN_IMAGE = "missing:0"


def kubectl(*words, content=None, check=True):
    """Always with the test's own KUBECONFIG, and its cache beside it."""
    config = os.environ["ADMIN_KUBECONFIG"]
    own = ["--kubeconfig", config, "--cache-dir", f"{config}.cache", "--namespace", "isoshift"]
    done = subprocess.run(
        ["kubectl", *own, *map(str, words)], input=content, capture_output=True, text=True
    )
    assert not (check and (done.returncode or "Warning" in done.stderr)), done.stderr
    return done.stdout


def listed(kinds, *words):
    return json.loads(kubectl("get", kinds, "--output=json", *words))["items"]


@contextmanager
def stand_in_node(folder, port):
    """Yields the pods that it has been given."""
    seen, ended = {}, threading.Event()

    def serve():
        with ExitStack() as processes:
            while not ended.wait(1):
                for item in listed("services,pods", "--selector=dask.org/cluster-name"):
                    if (name := f"{item['kind']}/{item['metadata']['name']}") not in seen:
                        seen[name] = item
                        patch = json.dumps({"status": _start(item, folder, port, processes)})
                        kubectl("patch", name, "--subresource=status", "--type=merge", "-p", patch)

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield seen
    finally:
        ended.set()
        thread.join()


def _start(item, folder, port, processes):
    if item["kind"] == "Service":
        balanced = item["spec"]["type"] == "LoadBalancer"
        return {"loadBalancer": {"ingress": [{"ip": "127.0.0.1"}]}} if balanced else {}
    [container] = item["spec"]["containers"]
    if container["image"] == BROKEN_IMAGE:
        waiting = {"reason": "ImagePullBackOff", "message": f"Back-off pulling {BROKEN_IMAGE}"}
        status = {"name": container["name"], "image": BROKEN_IMAGE, "imageID": "", "ready": False}
        return {"containerStatuses": [{**status, "restartCount": 0, "state": {"waiting": waiting}}]}
    variables = {each["name"]: each["value"] for each in container["env"]}
    name = variables.get("DASK_WORKER_NAME", "scheduler")
    words = [word.replace("$(DASK_WORKER_NAME)", name) for word in container["args"]]
    words += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    words += ["--port", port] if name == "scheduler" else []
    variables = {**os.environ, **variables, "DASK_SCHEDULER_ADDRESS": f"tcp://127.0.0.1:{port}"}
    processes.enter_context(
        background([sys.executable, "-m", *words], folder / name, env=variables)
    )
    ready = [{"type": kind, "status": "True"} for kind in ("Ready", "ContainersReady")]
    return {"phase": "Running", "conditions": ready}

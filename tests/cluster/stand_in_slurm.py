"""Stands in for sbatch, squeue and scancel, with the queue in a file beside the commands."""

import json
import sys
from pathlib import Path


def main(folder, command, *words):
    file = Path(folder) / "queue.json"
    slurm = json.loads(file.read_text())
    options = dict(word.partition("=")[::2] for word in words if word.startswith("--"))
    ids = [word for word in words if not word.startswith("--")]
    cluster = options.get("--clusters", "")
    if cluster in slurm["down"] or "," in cluster:
        sys.exit(f"{command}: error: Unable to contact slurm controller")
    chosen = [
        job
        for job in slurm["jobs"]
        if (job["cluster"], job["name"]) == (cluster, options.get("--name"))
        and job["state"] != "CANCELLED"
        and (not ids or job["id"] in ids)
    ]
    if command == "sbatch":
        fates = slurm["fates"]
        cluster, state, reason = fates[min(len(slurm["jobs"]), len(fates) - 1)]
        number = str(1 + sum(job["cluster"] == cluster for job in slurm["jobs"]))
        job = {"id": number, "cluster": cluster, "state": state, "reason": reason}
        slurm["jobs"].append({**job, "name": options["--job-name"], "worker": sys.stdin.read()})
        Path(options["--output"].replace("%j", number)).write_text(f"error in {cluster}")
        print(f"{number};{cluster}" if cluster else number)
    elif command == "squeue":
        if cluster:
            print(f"CLUSTER: {cluster}")
        for job in chosen:
            print(job["id"], job["state"], job["reason"], sep="|")
    else:
        for job in chosen:
            job["state"] = "CANCELLED"
    file.write_text(json.dumps(slurm))


if __name__ == "__main__":
    main(*sys.argv[1:])

# isoshift run ... --cluster slurm:profile.yaml
queue: compute
account: my-lab
cores: 8
memory: 24GiB
walltime: "02:00:00"
maximum-jobs: 8
# Any other setting of dask-jobqueue may stand here too:
# interface: ib0
# log-directory: logs
# job-extra-directives: ["--qos=normal"]

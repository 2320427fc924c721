# isoshift run ... --cluster kubernetes:profile.yaml
image: registry.example.org/isoshift:0.2.0
maximum-workers: 64
resources:
  requests: {cpu: "1", memory: 3Gi}
  limits: {memory: 3Gi}
volume-claim: isoshift-data
# Keys for object storage, from a secret or from the workload identity of the job's account:
# secret: isoshift-s3
# service-account: isoshift

# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: isoshift
resources: [namespace.yaml, access.yaml, network-policy.yaml, storage.yaml, job.yaml]
# For a workload identity on one of these, remove its `#`. See docs/clusters.md.
components:
  # - gke-dataplane-v2
  # - azure
configMapGenerator:
  - name: isoshift-profile
    files: [profile.yaml]

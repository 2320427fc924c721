# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: isoshift
resources: [namespace.yaml, access.yaml, network-policy.yaml, storage.yaml, job.yaml]
configMapGenerator:
  - name: isoshift-profile
    files: [profile.yaml]

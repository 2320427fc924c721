# Azure gives an account's identity only to pods with this label.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      apiVersion: batch/v1
      kind: Job
      metadata:
        name: isoshift-run
      spec:
        template:
          metadata:
            labels: {azure.workload.identity/use: "true"}

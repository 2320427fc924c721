# A Dask scheduler runs whatever it is sent, so only isoshift's pods and the operator reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: isoshift
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: isoshift}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: isoshift}
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: dask-operator}
          podSelector:
            matchLabels: {app.kubernetes.io/name: dask-kubernetes-operator}
      ports: [{port: 8786}, {port: 8787}]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: isoshift}
    # Names, Kubernetes' API and object storage. Add your store's port if it is another.
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 443}, {port: 6443}]

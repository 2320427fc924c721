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
    # Names, Kubernetes' API, object storage, and the token services of AWS (IRSA) and Azure.
    # Add your store's port if it is another.
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 443}, {port: 6443}]
    # The next two give a pod the keys of its own service account, and never those of its node.
    # The agent of EKS Pod Identity.
    - to:
        - ipBlock: {cidr: 169.254.170.23/32}
        - ipBlock: {cidr: "fd00:ec2::23/128"}
      ports: [{port: 80}]
    # GKE's metadata server. Dataplane V2 needs the component gke-dataplane-v2 as well.
    - to:
        - ipBlock: {cidr: 169.254.169.252/32}
      ports: [{port: 987}, {port: 988}]

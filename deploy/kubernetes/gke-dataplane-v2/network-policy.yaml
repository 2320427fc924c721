# Only for nodes that run GKE's metadata server. On any other node, this address can hand out
# the credentials of the node itself.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: isoshift-gke-metadata
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: isoshift}
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock: {cidr: 169.254.169.254/32}
      ports: [{port: 80}, {port: 8080}]

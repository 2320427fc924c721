# The run may make and remove its Dask cluster, and see how its pods stand. It may not read
# secrets or make pods itself. The scheduler and the workers get no token for Kubernetes' API.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: isoshift
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: isoshift
rules:
  - apiGroups: [kubernetes.dask.org]
    resources: [daskclusters]
    verbs: [create, get, list, patch, delete]
  - apiGroups: [kubernetes.dask.org]
    resources: [daskworkergroups]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods, services]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: isoshift
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: isoshift}
subjects:
  - {kind: ServiceAccount, name: isoshift, namespace: isoshift}

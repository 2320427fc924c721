apiVersion: v1
kind: Namespace
metadata:
  name: isoshift
  labels:
    pod-security.kubernetes.io/enforce: restricted

# Inputs and results, shared by all pods. A run whose paths are all s3:// needs no volume.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: isoshift-data
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 2Ti}

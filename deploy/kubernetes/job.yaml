# A retry goes on from where the last attempt stopped.
apiVersion: batch/v1
kind: Job
metadata:
  name: isoshift-run
spec:
  backoffLimit: 3
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
  template:
    metadata:
      labels: {app.kubernetes.io/name: isoshift}
    spec:
      restartPolicy: Never
      serviceAccountName: isoshift
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: run
          image: registry.example.org/isoshift:0.2.0
          args:
            - isoshift
            - run
            - --samples=/data/samples.tsv
            - --annotation=/data/genes.gtf
            - --out=/data/results
            - --cluster=kubernetes:/profile/profile.yaml
          envFrom:
            - secretRef: {name: isoshift-s3, optional: true}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: profile, mountPath: /profile}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: isoshift-data}
        - name: profile
          configMap: {name: isoshift-profile}
        - name: scratch
          emptyDir: {}

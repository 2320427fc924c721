#!/bin/bash
# Kubernetes' control plane on loopback, with no nodes, in the foreground. Needs etcd,
# kube-apiserver and kube-controller-manager. Clients set KUBECONFIG=FOLDER/kubeconfig.
#
#     kubernetes.sh FOLDER API_PORT ETCD_PORT ETCD_PEER_PORT
set -euo pipefail
mkdir -p "$1"
cd "$1"
trap 'kill -KILL $(jobs -p) 2>/dev/null; wait' EXIT

token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >tokens.csv
openssl req -x509 -newkey rsa:2048 -nodes -days 2 -keyout server.key -out server.crt \
    -subj /CN=loopback -addext subjectAltName=IP:127.0.0.1 2>/dev/null
cat >kubeconfig <<END
apiVersion: v1
kind: Config
current-context: loopback
clusters:
  - name: loopback
    cluster: {server: "https://127.0.0.1:$2", certificate-authority: "$1/server.crt"}
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: loopback, context: {cluster: loopback, user: admin, namespace: isoshift}}]
END

etcd --data-dir etcd --unsafe-no-fsync --log-level error \
    --listen-client-urls "http://127.0.0.1:$3" --advertise-client-urls "http://127.0.0.1:$3" \
    --listen-peer-urls "http://127.0.0.1:$4" --initial-advertise-peer-urls "http://127.0.0.1:$4" \
    --initial-cluster "default=http://127.0.0.1:$4" &
kube-apiserver --etcd-servers "http://127.0.0.1:$3" --bind-address 127.0.0.1 --secure-port "$2" \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
    --tls-cert-file server.crt --tls-private-key-file server.key --token-auth-file tokens.csv \
    --authorization-mode RBAC --service-cluster-ip-range 10.96.0.0/24 \
    --service-account-issuer "https://127.0.0.1:$2" --service-account-key-file server.crt \
    --service-account-signing-key-file server.key &
until kubectl --kubeconfig kubeconfig --cache-dir cache get --raw /readyz >/dev/null 2>&1; do
    sleep 0.5
done
kube-controller-manager --kubeconfig kubeconfig --secure-port 0 --leader-elect=false \
    --controllers deployment,replicaset,job,garbagecollector,serviceaccount &
wait -n

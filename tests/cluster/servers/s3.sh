#!/bin/bash
# An S3 server on loopback with dummy keys, in the foreground. Needs SeaweedFS's `weed`.
#
#     s3.sh FOLDER S3_PORT AND_SEVEN_MORE_FREE_PORTS...
set -euo pipefail
mkdir -p "$1/data"
cd "$1"
cat >keys.json <<END
{"identities": [{"name": "tester", "actions": ["Admin", "Read", "Write", "List"],
  "credentials": [{"accessKey": "dummy-access-key", "secretKey": "dummy-secret-key"}]}]}
END
exec weed -logtostderr server -dir=data -ip=127.0.0.1 -ip.bind=127.0.0.1 \
    -master.telemetry=false -master.peers=none -master.volumeSizeLimitMB=256 \
    -volume.max=100 -volume.preStopSeconds=0 \
    -s3 -s3.config=keys.json -s3.ip.bind=127.0.0.1 -s3.port.iceberg=0 \
    -s3.localSocket="$1/s3.socket" -filer.localSocket="$1/filer.socket" \
    -s3.port="$2" -s3.port.grpc="$3" -master.port="$4" -master.port.grpc="$5" \
    -volume.port="$6" -volume.port.grpc="$7" -filer.port="$8" -filer.port.grpc="$9"

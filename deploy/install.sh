#!/bin/sh
# The image's install steps: install.sh SOURCE PREFIX
set -eu
python3 -m venv "$2"
"$2/bin/pip" install --no-cache-dir "$1[kubernetes,s3]"
"$2/bin/pip" check
"$2/bin/isoshift" --version

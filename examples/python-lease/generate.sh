#!/bin/sh
# Generates Python stubs for the leasing service: generate.sh OUT_DIR
set -eu
out=${1:?give a folder for the stubs}
protos=$(dirname "$0")/../../proto
mkdir -p "$out"
"${PYTHON:-python3}" -m grpc_tools.protoc -I "$protos" --python_out="$out" --grpc_python_out="$out" \
  "$protos"/paddock/common/v1/*.proto "$protos"/paddock/leasing/v1/*.proto

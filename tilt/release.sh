#!/bin/sh
# Installs or removes the chart for Tilt: release.sh apply CHART [HELM FLAGS] | delete
set -eu
namespace=paddock-system

if [ "$1" = delete ]; then
  exec helm uninstall paddock --namespace "$namespace" --ignore-not-found
fi
shift

# Tilt names the image that it has built, and reads the applied objects from standard output.
helm upgrade --install paddock "$@" --namespace "$namespace" --create-namespace \
  --set-string "image.repository=${TILT_IMAGE_0%:*},image.tag=${TILT_IMAGE_0##*:}" >&2
kubectl get deployments,statefulsets,services --namespace "$namespace" \
  --selector app.kubernetes.io/instance=paddock --output yaml

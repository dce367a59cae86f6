apiVersion: v1
kind: ConfigMap
metadata:
  name: note-${paddock.name}
  labels: { note: "${paddock.labels.kind}" }

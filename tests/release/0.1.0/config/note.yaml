apiVersion: v1
kind: ConfigMap
metadata:
  name: note-${paddock.name}

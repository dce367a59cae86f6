# The nodes of Tilt's cluster, applied each time that it starts. The simulator fills in the rest.
apiVersion: v1
kind: Node
metadata:
  name: node-1
---
apiVersion: v1
kind: Node
metadata:
  name: node-2

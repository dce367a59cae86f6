apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paddock-quota-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups:
      - hnc.x-k8s.io
    resources:
      - hierarchicalresourcequotas
      - hierarchyconfigurations
      - subnamespaceanchors
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: paddock-quota-admin
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups:
      - hnc.x-k8s.io
    resources:
      - hierarchyconfigurations
      - subnamespaceanchors
    verbs:
      - create
      - update
      - patch
      - delete
      - deletecollection

# The account that the bundle is applied and deleted as. It needs a rule for each kind in the bundle.
apiVersion: v1
kind: Namespace
metadata:
  name: paddock-steps
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: namespace-maker
  namespace: paddock-steps
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: namespace-maker
rules:
  - apiGroups: [""]
    resources: [namespaces, resourcequotas]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [get, list, watch, create, patch, delete]
  # It may hand out `edit`, and no other role.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [edit]
    verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: namespace-maker
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: namespace-maker
subjects:
  - kind: ServiceAccount
    name: namespace-maker
    namespace: paddock-steps

{{/* Leasing and the console need only the first of these. */}}

{{- define "paddock.rules.authentication" -}}
- { apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create] }
- { apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create] }
{{- end }}

{{- define "paddock.rules.impersonation" -}}
- { apiGroups: [""], resources: [users, groups, serviceaccounts], verbs: [impersonate] }
{{- end }}

{{/* It reads and writes every other object as its caller. */}}
{{- define "paddock.rules.graph" -}}
- { apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get] }
{{- end }}

{{- define "paddock.rules.maintenance" -}}
- { apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch] }
- { apiGroups: [""], resources: [pods], verbs: [list, watch, delete] }
- { apiGroups: [""], resources: [pods/eviction], verbs: [create] }
- { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list] }
- { apiGroups: [apps], resources: [deployments, replicasets, statefulsets, daemonsets], verbs: [get] }
- { apiGroups: [events.k8s.io], resources: [events], verbs: [create] }
{{- end }}

{{- define "paddock.rules.capacity" -}}
- { apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch] }
- { apiGroups: [""], resources: [pods, namespaces], verbs: [list, watch] }
- { apiGroups: [apps], resources: [daemonsets], verbs: [list, watch] }
{{- if .Values.capacity.titus }}
- { apiGroups: [config.com.netflix.titus], resources: [resourcepoolconfigs], verbs: [get, list, watch, patch] }
- { apiGroups: [config.com.netflix.titus], resources: [machinetypeconfigs, capacitygroups], verbs: [list, watch] }
{{- end }}
{{- if .Values.capacity.clusterApi }}
- { apiGroups: [cluster.x-k8s.io], resources: [machinedeployments/scale], verbs: [get, patch] }
- { apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [list, patch] }
{{- end }}
{{- end }}

{{- define "paddock.rules.quota" -}}
- { apiGroups: [""], resources: [pods], verbs: [list, watch] }
- { apiGroups: [""], resources: [limitranges, nodes], verbs: [list] }
- { apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list] }
- { apiGroups: [""], resources: [namespaces], verbs: [get, list, watch, patch] }
- { apiGroups: [""], resources: [resourcequotas], verbs: [list, watch, create, patch, delete] }
- { apiGroups: [""], resources: [resourcequotas/status], verbs: [patch] }
- { apiGroups: [""], resources: [events], verbs: [create] }
- { apiGroups: [hnc.x-k8s.io], resources: [hierarchicalresourcequotas], verbs: [get, list, watch, patch] }
- { apiGroups: [hnc.x-k8s.io], resources: [hierarchyconfigurations], verbs: [get, list, watch] }
- { apiGroups: [hnc.x-k8s.io], resources: [subnamespaceanchors], verbs: [list, watch] }
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [subnamespaceanchors.hnc.x-k8s.io]
  verbs: [get]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  resourceNames: [paddock-quota]
  # With create, a restart puts back what an operator has deleted in an emergency.
  verbs: [get, create, patch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [hnc-validating-webhook-configuration]
  verbs: [get]
{{- if not .Values.quota.besideHnc }}
- { apiGroups: [""], resources: [namespaces], verbs: [create, delete] }
- { apiGroups: [hnc.x-k8s.io], resources: [hierarchyconfigurations], verbs: [create, patch] }
- { apiGroups: [hnc.x-k8s.io], resources: [subnamespaceanchors], verbs: [patch] }
{{- end }}
{{- end }}

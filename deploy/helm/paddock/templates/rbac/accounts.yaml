{{- /* What each service's own account may do in the cluster. */}}
{{- $made := dict }}
{{- range include "paddock.workloads" . | fromJsonArray }}
{{- if and .values.serviceAccount.create (not (hasKey $made .account)) }}
{{- $_ := set $made .account true }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "paddock.metadata" (list $ .component .account) | nindent 2 }}
  {{- with .values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- else if not (or .values.serviceAccount.create .values.serviceAccount.name) }}
  {{- fail (printf "%s has no account: set serviceAccount.name, or serviceAccount.create" .name) }}
{{- end }}

{{- if $.Values.rbac.create }}
{{- $rules := include "paddock.rules.authentication" $ | fromYamlArray }}
{{- range .services }}
  {{- if has . (list "maintenance" "capacity" "graph" "quota") }}
    {{- $rules = concat $rules (include (print "paddock.rules." .) $ | fromYamlArray) }}
  {{- end }}
  {{- if has . $.Values.rbac.impersonators }}
    {{- $rules = concat $rules (include "paddock.rules.impersonation" $ | fromYamlArray) }}
  {{- end }}
{{- end }}
{{- $subjects := list (dict "kind" "ServiceAccount" "namespace" $.Release.Namespace "name" .account) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .name }}
  labels: {{- include "paddock.labels" (list $ .component) | nindent 4 }}
rules: {{- concat $rules .values.extraRules | uniq | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .name }}
  labels: {{- include "paddock.labels" (list $ .component) | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .name }} }
subjects: {{- toYaml $subjects | nindent 2 }}

{{- if has "quota" .services }}
---
# For the authority behind the webhooks' certificates, which the service makes and rotates.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "paddock.metadata" (list $ .component .name) | nindent 2 }}
rules:
  - { apiGroups: [""], resources: [secrets], resourceNames: [paddock-quota-ca], verbs: [get, update] }
  - { apiGroups: [""], resources: [secrets], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "paddock.metadata" (list $ .component .name) | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .name }} }
subjects: {{- toYaml $subjects | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

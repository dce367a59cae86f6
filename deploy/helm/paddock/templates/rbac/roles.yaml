{{- /* What callers may do in Paddock. files/roles.yaml is generated from libs/access. */}}
{{- if .Values.rbac.create }}
{{- range $role, $definition := .Files.Get "files/roles.yaml" | fromYaml }}
{{- $name := include "paddock.nameOf" (list $ $role) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "paddock.labels" (list $ "") | nindent 4 }}
  annotations:
    kubernetes.io/description: {{ quote .description }}
rules: {{- toYaml .rules | nindent 2 }}

{{- $subjects := get $.Values.rbac.subjects $role | default list }}
{{- range include "paddock.workloads" $ | fromJsonArray }}
  {{- if and .neighbours (eq $role (print .component "-service")) }}
    {{- $subjects = append $subjects (dict "kind" "ServiceAccount" "namespace" $.Release.Namespace "name" .account) }}
  {{- end }}
{{- end }}
{{- with $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "paddock.labels" (list $ "") | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }} }
subjects: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

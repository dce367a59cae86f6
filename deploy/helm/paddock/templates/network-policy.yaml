{{- if .Values.networkPolicy.enabled }}
{{- $targets := include "paddock.workloads" . | fromJsonArray }}
{{- if include "paddock.bundlesNats" . }}
  {{- $targets = append $targets (dict "name" (include "paddock.nameOf" (list . "nats")) "component" "nats" "ports" (dict "nats" 4222)) }}
{{- end }}
{{- range $targets }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "paddock.metadata" (list $ .component .name) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "paddock.selector" (list $ .component) | nindent 6 }}
  # Egress is left open: hooks, plugins and cleaning commands call whatever their config names.
  policyTypes: [Ingress]
  ingress:
    {{- range $name, $port := .ports }}
    {{- $peers := get $.Values.networkPolicy.from $name }}
    - ports: [{ port: {{ $port }} }]
      {{- if ne (toString $peers) "anywhere" }}
      from:
        - podSelector:
            matchLabels: {{- include "paddock.selector" (list $ "") | nindent 14 }}
        {{- with $peers }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}

{{- $name := include "paddock.fullname" . }}

{{- with .Values.monitoring.podMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "paddock.metadata" (list $ "" $name) | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "paddock.selector" (list $ "") | nindent 6 }}
  podMetricsEndpoints:
    - port: admin
      interval: {{ .interval }}
      # Our metrics have `service` and `namespace` labels of their own.
      honorLabels: true
      # The alerts and the dashboard look for jobs whose names start with paddock.
      relabelings:
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          targetLabel: job
          replacement: paddock-$1
      {{- if not (has "admin" $.Values.auth.insecure) }}
      authorization:
        credentials: { name: {{ include "paddock.scrapeSecret" $ }}, key: token }
      {{- end }}
      {{- if include "paddock.hasTls" (list $ "admin") }}
      scheme: https
      tlsConfig:
        serverName: {{ include "paddock.host" (list $ (include "paddock.workloads" $ | fromJsonArray | first).name) }}
        ca:
          secret: { name: {{ include "paddock.tlsSecret" $ }}, key: ca.crt }
      {{- end }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "paddock.metadata" (list $ "" $name) | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- $.Files.Get "files/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "paddock.metadata" (list $ "" (print $name "-dashboard")) | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
data:
  paddock.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}

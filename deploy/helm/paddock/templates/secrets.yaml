{{- /* (list ROOT SECRET KEY): what an earlier install stored there, or else a new random text. */}}
{{- define "paddock.keptRandom" -}}
{{- $stored := lookup "v1" "Secret" (first .).Release.Namespace (index . 1) | dig "data" (last .) "" }}
{{- $stored | b64dec | default (randAlphaNum 48) }}
{{- end }}

{{- if and .Values.graph.enabled (not .Values.graph.existingSecret) }}
{{- $name := include "paddock.graphSecret" . }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "paddock.metadata" (list . "graph" $name) | nindent 2 }}
  annotations: {{- include "paddock.keep" . | nindent 4 }}
# A tool that renders with no lookup then fails to apply a new key, and the stored runs stay readable.
immutable: true
data:
  key: {{ include "paddock.keptRandom" (list . $name "key") | b64enc }}
{{- end }}

{{- if and (include "paddock.bundlesNats" .) (not .Values.nats.existingSecret) }}
{{- $name := include "paddock.natsSecret" . }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "paddock.metadata" (list . "nats" $name) | nindent 2 }}
data:
  token: {{ include "paddock.keptRandom" (list . $name "token") | b64enc }}
{{- end }}

{{- $users := .Values.auth.users }}
{{- if include "paddock.makesScrapeToken" . }}
{{- /* Prometheus' own token is for the API server, so it would be refused here. */}}
{{- $name := include "paddock.scrapeSecret" . }}
{{- $token := include "paddock.keptRandom" (list . $name "token") }}
{{- $users = append $users (dict "name" "prometheus" "tokenSha256" (sha256sum $token) "roles" (list "metrics-reader")) }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "paddock.metadata" (list . "" $name) | nindent 2 }}
data:
  token: {{ b64enc $token }}
{{- end }}

{{- with $users }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "paddock.metadata" (list $ "" (include "paddock.nameOf" (list $ "users"))) | nindent 2 }}
data:
  users.yaml: {{ dict "users" . | toYaml | b64enc }}
{{- end }}

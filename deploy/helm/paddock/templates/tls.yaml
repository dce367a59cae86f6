{{- if not .Values.tls.existingSecret }}
{{- $days := 3650 }}
{{- $namespace := .Release.Namespace }}

{{- /* The authority is apart, where no pod mounts it. Clients trust it through every reissue and reinstall. */}}
{{- $caName := include "paddock.nameOf" (list . "ca") }}
{{- $ca := "" }}
{{- with (lookup "v1" "Secret" $namespace $caName).data }}
  {{- $ca = buildCustomCert (get . "tls.crt") (get . "tls.key") }}
{{- else }}
  {{- $ca = genCA $caName $days }}
{{- end }}

{{- /* Every Service of either layout, and localhost for `kubectl port-forward`. */}}
{{- $services := list (include "paddock.fullname" .) "boskos" }}
{{- range list "leasing" "maintenance" "capacity" "graph" "quota" "console" "nats" }}
  {{- $services = append $services (include "paddock.nameOf" (list $ .)) }}
{{- end }}
{{- $hosts := append .Values.tls.extraHosts "localhost" }}
{{- range $services }}
  {{- $host := include "paddock.host" (list $ .) }}
  {{- $hosts = concat $hosts (list . (trimSuffix ".svc" $host) $host (print $host ".cluster.local")) }}
{{- end }}
{{- $ips := append .Values.tls.extraIps "127.0.0.1" }}

{{- $name := include "paddock.tlsSecret" . }}
{{- $issuedFor := list $ca.Cert $hosts $ips | toJson | sha256sum }}
{{- $stored := lookup "v1" "Secret" $namespace $name }}
{{- $data := $stored.data }}
{{- if ne $issuedFor (dig "metadata" "annotations" "paddock.dev/issued-for" "" $stored) }}
  {{- $pair := genSignedCert (include "paddock.fullname" .) $ips $hosts $days $ca }}
  {{- $data = dict "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) "ca.crt" (b64enc $ca.Cert) }}
{{- end }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata: {{- include "paddock.metadata" (list . "" $caName) | nindent 2 }}
  annotations: {{- include "paddock.keep" . | nindent 4 }}
data:
  tls.crt: {{ b64enc $ca.Cert }}
  tls.key: {{ b64enc $ca.Key }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata: {{- include "paddock.metadata" (list . "" $name) | nindent 2 }}
  annotations:
    paddock.dev/issued-for: {{ quote $issuedFor }}
data: {{- toYaml $data | nindent 2 }}
{{- end }}

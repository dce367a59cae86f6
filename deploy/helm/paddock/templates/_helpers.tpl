{{- define "paddock.name" -}}
{{ .Values.nameOverride | default .Chart.Name }}
{{- end }}

{{/* Short enough for a Service's name with any suffix, and for a StatefulSet's revision label. */}}
{{- define "paddock.fullname" -}}
{{- $name := include "paddock.name" . }}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $joined | trunc 47 | trimSuffix "-" }}
{{- end }}

{{/* (list ROOT SUFFIX) */}}
{{- define "paddock.nameOf" -}}
{{ include "paddock.fullname" (first .) }}-{{ last . }}
{{- end }}

{{/* (list ROOT SERVICE-NAME) */}}
{{- define "paddock.host" -}}
{{ last . }}.{{ (first .).Release.Namespace }}.svc
{{- end }}

{{/* (list ROOT COMPONENT). An empty component selects every pod of the release. */}}
{{- define "paddock.selector" -}}
app.kubernetes.io/name: {{ include "paddock.name" (first .) | quote }}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{/* (list ROOT COMPONENT) */}}
{{- define "paddock.labels" -}}
{{- $root := first . -}}
{{ include "paddock.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_" }}
{{- with $root.Values.commonLabels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* (list ROOT COMPONENT NAME), for an object in the release's namespace. It ends in the labels. */}}
{{- define "paddock.metadata" -}}
name: {{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "paddock.labels" (initial .) | nindent 2 }}
{{- end }}

{{/* (list IMAGE DEFAULT-TAG) */}}
{{- define "paddock.image" -}}
{{- $image := first . -}}
image: "{{ $image.repository }}:{{ $image.tag | default (last .) }}{{ with $image.digest }}@{{ . }}{{ end }}"
imagePullPolicy: {{ $image.pullPolicy }}
{{- end }}

{{- define "paddock.tlsSecret" -}}
{{ .Values.tls.existingSecret | default (include "paddock.nameOf" (list . "tls")) }}
{{- end }}

{{- define "paddock.graphSecret" -}}
{{ .Values.graph.existingSecret | default (include "paddock.nameOf" (list . "graph-key")) }}
{{- end }}

{{- define "paddock.natsSecret" -}}
{{ .Values.nats.existingSecret | default (include "paddock.nameOf" (list . "nats-token")) }}
{{- end }}

{{- define "paddock.scrapeSecret" -}}
{{ .Values.monitoring.podMonitor.existingSecret | default (include "paddock.nameOf" (list . "scrape-token")) }}
{{- end }}

{{/* These three are conditions: empty is false. */}}
{{- define "paddock.bundlesNats" -}}
{{ if and .Values.nats.enabled (not .Values.nats.external.url) }}true{{ end }}
{{- end }}

{{/* (list ROOT LISTENER) */}}
{{- define "paddock.hasTls" -}}
{{- $auth := (first .).Values.auth -}}
{{ if not (has (last .) (concat $auth.insecure $auth.plaintext)) }}true{{ end }}
{{- end }}

{{- define "paddock.makesScrapeToken" -}}
{{- $monitor := .Values.monitoring.podMonitor -}}
{{ if and $monitor.enabled (not $monitor.existingSecret) (not (has "admin" .Values.auth.insecure)) }}true{{ end }}
{{- end }}

{{/* Annotations for what cannot be made again, and so must outlive the release. */}}
{{- define "paddock.keep" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}

{{/* PERSISTENCE */}}
{{- define "paddock.claim" -}}
accessModes: [ReadWriteOnce]
resources:
  requests:
    storage: {{ .size | quote }}
{{- with .storageClass }}
storageClassName: {{ . | quote }}
{{- end }}
{{- end }}

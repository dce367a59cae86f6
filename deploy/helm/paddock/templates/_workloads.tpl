{{/*
The release's Deployments, as a JSON list. This is all that knows of the two layouts. Each has:

  name, component  for its objects and their labels
  services         the services that it runs
  values           the shared values, with its services' overrides
  ports            by listener
  neighbours       the addresses of the services that it calls in other pods
  store            "database", "volume", or "" if it keeps no state
  replicas, account
*/}}
{{- define "paddock.workloads" -}}
{{- $enabled := list }}
{{- range list "leasing" "maintenance" "capacity" "graph" "quota" "console" }}
  {{- if (get $.Values .).enabled }}{{ $enabled = append $enabled . }}{{ end }}
{{- end }}
{{- if not $enabled }}{{ fail "every service is off: set at least one of their `enabled` values" }}{{ end }}

{{- $workloads := list }}
{{- if eq .Values.layout "single" }}
  {{- $workloads = list (dict "name" (include "paddock.fullname" .) "component" "server" "services" $enabled) }}
{{- else }}
  {{- if has "grpc" .Values.auth.insecure }}
    {{- fail "services in separate pods must know who calls them: move grpc from auth.insecure to auth.plaintext" }}
  {{- end }}
  {{- range $enabled }}
    {{- $workloads = append $workloads (dict "name" (include "paddock.nameOf" (list $ .)) "component" . "services" (list .)) }}
  {{- end }}
{{- end }}

{{- range $workloads }}
  {{- $_ := set . "values" (include "paddock.valuesOf" (list $ .services) | fromJson) }}
  {{- $_ = set . "ports" (include "paddock.portsOf" .services | fromJson) }}
  {{- $_ = set . "neighbours" (include "paddock.neighboursOf" (list $ .services) | fromJson) }}
  {{- $_ = set . "account" (.values.serviceAccount.name | default .name) }}

  {{- $hasDatabase := ne .values.database.existingSecret "" }}
  {{- $_ = set . "store" (without .services "console" | empty | ternary "" ($hasDatabase | ternary "database" "volume")) }}
  {{- $_ = set . "replicas" (kindIs "invalid" .values.replicas | ternary ($hasDatabase | ternary 2 1) .values.replicas | int) }}
  {{- if and (eq .store "volume") (gt .replicas 1) }}
    {{- fail (printf "%s cannot have %d replicas on one volume: set database.existingSecret" .name .replicas) }}
  {{- end }}
{{- end }}
{{- toJson $workloads }}
{{- end }}

{{/* (list ROOT SERVICES) */}}
{{- define "paddock.valuesOf" -}}
{{- $all := (first .).Values }}
{{- $values := omit $all "leasing" "maintenance" "capacity" "graph" "quota" "console" | deepCopy }}
{{- range last . }}
  {{- range $key, $own := get $all . }}
    {{- if hasPrefix "extra" $key }}
      {{- $_ := set $values $key (concat (get $values $key) $own) }}
    {{- else if and (kindIs "map" $own) (kindIs "map" (get $values $key)) }}
      {{- $_ := mergeOverwrite (get $values $key) (deepCopy $own) }}
    {{- else }}
      {{- $_ := set $values $key $own }}
    {{- end }}
  {{- end }}
{{- end }}
{{- toJson $values }}
{{- end }}

{{/* SERVICES. The offsets from --port-base are fixed. */}}
{{- define "paddock.portsOf" -}}
{{- $own := dict
  "leasing" (dict "boskos" 7401)
  "console" (dict "console" 7403)
  "maintenance" (dict "status" 7409)
  "quota" (dict "webhook" 7410)
}}
{{- $ports := dict "admin" 7402 }}
{{- if without . "console" }}{{ $_ := set $ports "grpc" 7400 }}{{ end }}
{{- range . }}{{ $_ := merge $ports (get $own . | default dict) }}{{ end }}
{{- toJson $ports }}
{{- end }}

{{/* (list ROOT SERVICES) */}}
{{- define "paddock.neighboursOf" -}}
{{- $root := first . }}
{{- $services := last . }}
{{- $calls := dict
  "leasing" (list "capacity" "graph" "quota")
  "maintenance" (list "leasing" "capacity" "graph")
  "console" (list "leasing" "maintenance" "capacity" "graph" "quota")
}}
{{- $neighbours := dict }}
{{- range $services }}
  {{- range get $calls . | default list }}
    {{- if and (get $root.Values .).enabled (not (has . $services)) }}
      {{- $host := include "paddock.host" (list $root (include "paddock.nameOf" (list $root .))) }}
      {{- $_ := set $neighbours . (printf "%s:7400" $host) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- toJson $neighbours }}
{{- end }}

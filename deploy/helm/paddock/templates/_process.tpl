{{/*
What `paddock serve` is given, for (list ROOT WORKLOAD): its `args`, and the `volumes` that they
name, each beside its flags. A volume is {name, path, source}, and is read-only unless `writable`.
*/}}
{{- define "paddock.process" -}}
{{- $root := first . }}
{{- $workload := last . }}
{{- $all := $root.Values }}
{{- $args := concat (list "serve") $workload.services (list "--port-base=7400" (print "--listen=" $workload.values.listenAddress)) }}
{{- $args = append $args (print "--log-level=" $workload.values.logLevel) }}
{{- $volumes := list (dict "name" "tmp" "path" "/tmp" "writable" true "source" (dict "emptyDir" dict)) }}

{{- /* Who may call it. */}}
{{- $args = concat $args (list "--auth-kubernetes" (print "--auth-audiences=" (join "," $all.auth.audiences))) }}
{{- with $all.auth.insecure }}{{ $args = append $args (print "--insecure=" (join "," .)) }}{{ end }}
{{- with $all.auth.plaintext }}{{ $args = append $args (print "--plaintext=" (join "," .)) }}{{ end }}
{{- $secrets := dict "tls" (include "paddock.tlsSecret" $root) }}
{{- $args = concat $args (list "--tls-cert-file=/etc/paddock/tls/tls.crt" "--tls-key-file=/etc/paddock/tls/tls.key") }}
{{- with $all.tls.clientCaSecret }}
  {{- $volumes = append $volumes (dict "name" "client-ca" "path" "/etc/paddock/client-ca" "source" (dict "secret" (dict "secretName" . "items" (list (dict "key" "ca.crt" "path" "ca.crt"))))) }}
  {{- $args = append $args "--tls-client-ca-file=/etc/paddock/client-ca/ca.crt" }}
{{- end }}
{{- if or $all.auth.users (include "paddock.makesScrapeToken" $root) }}
  {{- $_ := set $secrets "users" (include "paddock.nameOf" (list $root "users")) }}
  {{- $args = append $args "--auth-token-file=/etc/paddock/users/users.yaml" }}
{{- end }}

{{- /* Whom it calls. The console presents its user's token, and has none of its own. */}}
{{- range $name, $address := $workload.neighbours }}
  {{- $args = append $args (printf "--%s-server=%s" $name $address) }}
{{- end }}
{{- if and $workload.neighbours (include "paddock.hasTls" (list $root "grpc")) }}
  {{- $args = append $args "--ca-file=/etc/paddock/tls/ca.crt" }}
{{- else if $workload.neighbours }}
  {{- $args = append $args "--allow-plaintext-token" }}
{{- end }}
{{- if and $workload.neighbours $workload.store }}
  {{- $token := dict "path" "token" "audience" (first $all.auth.audiences) "expirationSeconds" 3600 }}
  {{- $volumes = append $volumes (dict "name" "identity" "path" "/var/run/secrets/paddock.dev" "source" (dict "projected" (dict "sources" (list (dict "serviceAccountToken" $token))))) }}
  {{- $args = append $args "--token-file=/var/run/secrets/paddock.dev/token" }}
{{- end }}

{{- /* Where its state and its events go. */}}
{{- if eq $workload.store "volume" }}
  {{- $claim := $workload.values.persistence.existingClaim | default $workload.name }}
  {{- $volumes = append $volumes (dict "name" "data" "path" "/var/lib/paddock" "writable" true "source" (dict "persistentVolumeClaim" (dict "claimName" $claim))) }}
{{- end }}
{{- if and $workload.store (include "paddock.bundlesNats" $root) }}
  {{- $host := include "paddock.host" (list $root (include "paddock.nameOf" (list $root "nats"))) }}
  {{- $_ := set $secrets "nats" (include "paddock.natsSecret" $root) }}
  {{- $args = concat $args (list (printf "--nats-url=tls://%s:4222" $host) "--nats-token-file=/etc/paddock/nats/token" "--nats-ca-file=/etc/paddock/tls/ca.crt") }}
{{- else if and $workload.store $all.nats.external.url }}
  {{- $args = append $args (print "--nats-url=" $all.nats.external.url) }}
  {{- range $file, $key := $all.nats.external.keys }}
    {{- $_ := set $secrets "nats" (required "nats.external.keys needs nats.external.existingSecret" $all.nats.external.existingSecret) }}
    {{- $args = append $args (printf "--nats-%s-file=/etc/paddock/nats/%s" $file $key) }}
  {{- end }}
{{- end }}

{{- /* Each service's own. */}}
{{- range $workload.services }}
  {{- $own := get $all . }}
  {{- if or $own.config $own.existingConfigMap }}
    {{- $configMap := dict "name" ($own.existingConfigMap | default (include "paddock.nameOf" (list $root .))) "defaultMode" 0555 }}
    {{- $volumes = append $volumes (dict "name" (print . "-config") "path" (print "/etc/paddock/" .) "source" (dict "configMap" $configMap)) }}
    {{- $args = append $args (printf "--%s-config=/etc/paddock/%s/%s" . . $own.configKey) }}
  {{- end }}
{{- end }}
{{- if has "graph" $workload.services }}
  {{- $_ := set $secrets "graph" (include "paddock.graphSecret" $root) }}
  {{- $args = append $args "--graph-key-file=/etc/paddock/graph/key" }}
{{- end }}
{{- if has "quota" $workload.services }}
  {{- $args = concat $args (list "--quota-register-webhooks" (print "--quota-namespace=" $root.Release.Namespace)) }}
  {{- $args = append $args (print "--quota-webhook-service=" (include "paddock.nameOf" (list $root "webhook"))) }}
  {{- with $all.quota.excludedNamespaces }}{{ $args = append $args (print "--quota-excluded-namespaces=" (join "," .)) }}{{ end }}
  {{- if $all.quota.besideHnc }}{{ $args = append $args "--quota-beside-hnc" }}{{ end }}
  {{- if $all.quota.audit }}{{ $args = append $args "--quota-audit" }}{{ end }}
{{- end }}

{{- range $name, $secret := $secrets }}
  {{- $volumes = append $volumes (dict "name" $name "path" (print "/etc/paddock/" $name) "source" (dict "secret" (dict "secretName" $secret))) }}
{{- end }}
{{- dict "args" (concat $args $workload.values.extraArgs) "volumes" $volumes | toJson }}
{{- end }}

{{/* VALUES. What every pod of the release has, NATS' too. */}}
{{- define "paddock.placement" -}}
# A Service named paddock would set variables that start with PADDOCK_.
enableServiceLinks: false
securityContext: {{- toYaml .podSecurityContext | nindent 2 }}
{{- range $key, $value := pick . "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ dict $key $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}

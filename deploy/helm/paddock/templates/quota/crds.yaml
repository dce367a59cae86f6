{{- /* Not in crds/, which Helm never upgrades. Kept, since every quota would go with them. */}}
{{- with .Values.quota }}
{{- if and .enabled .installCrds (not .besideHnc) }}
{{- range $path, $_ := $.Files.Glob "files/crds/*.yaml" }}
{{- range $.Files.Get $path | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- $metadata := dict "labels" (include "paddock.labels" (list $ "quota") | fromYaml) }}
{{- if eq $object.kind "CustomResourceDefinition" }}
  {{- $_ := set $metadata "annotations" (include "paddock.keep" $ | fromYaml) }}
{{- end }}
{{- if or $.Values.rbac.create (ne $object.kind "ClusterRole") }}
---
{{ merge $object (dict "metadata" $metadata) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

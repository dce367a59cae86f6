{{- range $name := list "leasing" "maintenance" "capacity" }}
{{- with get $.Values $name }}
{{- if and .existingConfigMap (or .config .files) }}
  {{- fail (printf "%s.existingConfigMap replaces its config and files: give one or the other" $name) }}
{{- end }}
{{- if and .files (not .config) }}{{ fail (printf "%s.files go beside %s.config, which is empty" $name $name) }}{{ end }}
{{- if and .enabled .config }}
{{- $text := kindIs "string" .config | ternary .config (toYaml .config) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "paddock.metadata" (list $ $name (include "paddock.nameOf" (list $ $name))) | nindent 2 }}
data: {{- merge (dict .configKey $text) (.files | default dict) | toYaml | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

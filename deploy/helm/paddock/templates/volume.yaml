{{- $users := dict }}
{{- range include "paddock.workloads" . | fromJsonArray }}
{{- $claim := .values.persistence.existingClaim }}
{{- if and (eq .store "volume") $claim }}
  {{- if hasKey $users $claim }}
    {{- fail (printf "%s and %s cannot share the claim %s: set persistence.existingClaim under each service" (get $users $claim) .name $claim) }}
  {{- end }}
  {{- $_ := set $users $claim .name }}
{{- else if eq .store "volume" }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "paddock.metadata" (list $ .component .name) | nindent 2 }}
  annotations: {{- include "paddock.keep" . | nindent 4 }}
spec: {{- include "paddock.claim" .values.persistence | nindent 2 }}
{{- end }}
{{- end }}

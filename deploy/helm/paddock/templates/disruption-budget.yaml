{{- range include "paddock.workloads" . | fromJsonArray }}
{{- if and .values.podDisruptionBudget.enabled (gt (int .replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "paddock.metadata" (list $ .component .name) | nindent 2 }}
spec:
  maxUnavailable: {{ .values.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "paddock.selector" (list $ .component) | nindent 6 }}
{{- end }}
{{- end }}

{{- range include "paddock.workloads" . | fromJsonArray }}
{{- if .ports.webhook }}
---
apiVersion: v1
kind: Service
metadata: {{- include "paddock.metadata" (list $ .component (include "paddock.nameOf" (list $ "webhook"))) | nindent 2 }}
spec:
  selector: {{- include "paddock.selector" (list $ .component) | nindent 4 }}
  ports:
    - { name: https, port: 443, targetPort: webhook }
{{- range list "ValidatingWebhookConfiguration" "MutatingWebhookConfiguration" }}
---
# The quota service fills this in once it can answer. It fails closed, so it belongs to the release,
# and goes when the service does.
apiVersion: admissionregistration.k8s.io/v1
kind: {{ . }}
metadata:
  name: paddock-quota
  labels: {{- include "paddock.labels" (list $ "quota") | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}

{{- range include "paddock.workloads" . | fromJsonArray }}
---
apiVersion: v1
kind: Service
metadata: {{- include "paddock.metadata" (list $ .component .name) | nindent 2 }}
  {{- with .values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .values.service.type }}
  selector: {{- include "paddock.selector" (list $ .component) | nindent 4 }}
  ports:
    {{- /* This Service may be a load balancer, so it has only what users call. */}}
    {{- range $name, $port := omit .ports "admin" "webhook" }}
    - name: {{ $name }}
      port: {{ $port }}
      targetPort: {{ $name }}
      {{- /* A mesh would otherwise go by the port's name, and take TLS for plain gRPC. */}}
      appProtocol: {{ if include "paddock.hasTls" (list $ $name) }}https{{ else if eq $name "grpc" }}kubernetes.io/h2c{{ else }}http{{ end }}
    {{- end }}
{{- if and .ports.boskos $.Values.leasing.boskosService.enabled }}
---
apiVersion: v1
kind: Service
metadata: {{- include "paddock.metadata" (list $ .component "boskos") | nindent 2 }}
spec:
  selector: {{- include "paddock.selector" (list $ .component) | nindent 4 }}
  ports:
    {{- if include "paddock.hasTls" (list $ "boskos") }}
    - { name: https, port: 443, targetPort: boskos }
    {{- else }}
    - { name: http, port: 80, targetPort: boskos }
    {{- end }}
{{- end }}
{{- end }}

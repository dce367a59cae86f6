{{- if include "paddock.bundlesNats" . }}
{{- $name := include "paddock.nameOf" (list . "nats") }}
{{- $metadata := include "paddock.metadata" (list . "nats" $name) }}
{{- $selector := include "paddock.selector" (list . "nats") }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- $metadata | nindent 2 }}
data:
  nats.conf: |
    port: 4222
    http_port: 8222
    authorization { token: $QUOTED_TOKEN }
    tls { cert_file: "/etc/nats/tls/tls.crt", key_file: "/etc/nats/tls/tls.key" }
    jetstream { store_dir: "/var/lib/nats" }
---
apiVersion: v1
kind: Service
metadata: {{- $metadata | nindent 2 }}
spec:
  selector: {{- $selector | nindent 4 }}
  ports:
    # The server speaks first, so a mesh must not wait to detect the protocol.
    - { name: nats, port: 4222, targetPort: nats, appProtocol: tcp }
---
# One server is enough: while it is down, events wait in each service's outbox.
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- $metadata | nindent 2 }}
spec:
  serviceName: {{ $name }}
  replicas: 1
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "paddock.labels" (list . "nats") | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "paddock.placement" .Values | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: nats
          {{- include "paddock.image" (list .Values.nats.image "alpine") | nindent 10 }}
          # It reads a renewed certificate only on SIGHUP. Kubernetes turns each $$ into one $.
          command:
            - sh
            - -c
            - while sleep 3600; do kill -HUP $$$$; done & exec nats-server --config /etc/nats/config/nats.conf
          env:
            - name: TOKEN
              valueFrom:
                secretKeyRef: { name: {{ include "paddock.natsSecret" . }}, key: token }
            # NATS parses a variable as config, where a bare token that starts with a digit is a number.
            - { name: QUOTED_TOKEN, value: "'$(TOKEN)'" }
          ports:
            - { name: nats, containerPort: 4222 }
            - { name: monitor, containerPort: 8222 }
          startupProbe:
            httpGet: { port: monitor, path: /healthz }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { port: monitor, path: "/healthz?js-enabled-only=true" }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { port: monitor, path: /healthz }
            timeoutSeconds: 5
          resources: {{- toYaml .Values.nats.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - { name: config, mountPath: /etc/nats/config, readOnly: true }
            - { name: tls, mountPath: /etc/nats/tls, readOnly: true }
            - { name: data, mountPath: /var/lib/nats }
      volumes:
        - { name: config, configMap: { name: {{ $name }} } }
        - { name: tls, secret: { secretName: {{ include "paddock.tlsSecret" . }} } }
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec: {{- include "paddock.claim" .Values.nats.persistence | nindent 8 }}
{{- end }}

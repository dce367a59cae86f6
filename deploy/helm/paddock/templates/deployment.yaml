{{- range $workload := include "paddock.workloads" . | fromJsonArray }}
{{- $values := .values }}
{{- $process := include "paddock.process" (list $ .) | fromJson }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "paddock.metadata" (list $ .component .name) | nindent 2 }}
spec:
  replicas: {{ .replicas }}
  strategy:
    {{- if eq .store "volume" }}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
    {{- end }}
  selector:
    matchLabels: {{- include "paddock.selector" (list $ .component) | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "paddock.labels" (list $ .component) | fromYaml) $values.podLabels | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "paddock.placement" $values | nindent 6 }}
      serviceAccountName: {{ .account }}
      automountServiceAccountToken: true
      terminationGracePeriodSeconds: {{ int $values.terminationGracePeriodSeconds }}
      {{- if has "leasing" .services }}
      # The pause process then reaps what cleaning commands leave behind, which Node would not.
      shareProcessNamespace: true
      {{- end }}
      {{- if $values.topologySpreadConstraints }}
      topologySpreadConstraints: {{- toYaml $values.topologySpreadConstraints | nindent 8 }}
      {{- else if gt (int .replicas) 1 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "paddock.selector" (list $ $workload.component) | nindent 14 }}
        {{- end }}
      {{- end }}
      {{- with $values.extraInitContainers }}
      initContainers: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: paddock
          {{- include "paddock.image" (list $values.image $.Chart.AppVersion) | nindent 10 }}
          {{- if $values.idle }}
          command: [sleep, infinity]
          {{- else }}
          # Named here, so that a custom image need not keep the entrypoint.
          command: [node, /app/cli/bin/paddock.js]
          args: {{- toYaml $process.args | nindent 12 }}
          {{- range $probe, $path := dict "startupProbe" "/healthz" "livenessProbe" "/healthz" "readinessProbe" "/readyz" }}
          {{ $probe }}:
            httpGet:
              port: admin
              path: {{ $path }}
              scheme: {{ if include "paddock.hasTls" (list $ "admin") }}HTTPS{{ else }}HTTP{{ end }}
            {{- with get $values $probe }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- end }}
          {{- if ne .store "volume" }}
          # It serves on until its Services have turned to the other replicas.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          {{- end }}
          {{- end }}
          env:
            - { name: HOME, value: /tmp }
            # Variables and not flags, so that `paddock backup` finds the store in a `kubectl exec`.
            {{- if eq .store "volume" }}
            - { name: PADDOCK_DATA_DIR, value: /var/lib/paddock }
            {{- else if eq .store "database" }}
            - name: PADDOCK_DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: {{ $values.database.existingSecret | quote }}
                  key: {{ $values.database.key | quote }}
            {{- end }}
            {{- with $values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- with $values.extraEnvFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            {{- range $name, $port := .ports }}
            - { name: {{ $name }}, containerPort: {{ $port }} }
            {{- end }}
          resources: {{- toYaml $values.resources | nindent 12 }}
          securityContext: {{- toYaml $values.securityContext | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            {{- range $process.volumes }}
            - { name: {{ .name }}, mountPath: {{ .path }}{{ if not .writable }}, readOnly: true{{ end }} }
            {{- end }}
            {{- with $values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        {{- range $process.volumes }}
        - name: {{ .name }}
          {{- toYaml .source | nindent 10 }}
        {{- end }}
        {{- with $values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}

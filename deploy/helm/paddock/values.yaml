# docs/deploy.md explains the choices. values.schema.json refuses any key that is not here.

nameOverride: ""
fullnameOverride: ""
# On every object.
commonLabels: {}

# single: one pod runs every service. separate: each has its own pods and service account.
layout: single

# Each service may override any key from here down to `leasing`. The lists whose names start with
# `extra` add up. In the single layout, every service's overrides apply to the one pod.

image:
  # Not published: build the Dockerfile, and name your copy.
  repository: paddock
  # By default, the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

database:
  # A Secret with a postgres:// URL. Without one, state is on a volume.
  existingSecret: ""
  key: url

persistence:
  existingClaim: ""
  storageClass: ""
  size: 10Gi

# By default 2 with a database, and 1 without.
replicas: null
# Keeps the pods, with their volumes and environment, but runs no service: for `paddock restore`.
idle: false

serviceAccount:
  create: true
  name: ""
  annotations: {}

service:
  type: ClusterIP
  annotations: {}

# Made only where there is more than one replica: any other would block its node's drain.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 1Gi }

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }

# Timings only. A start loads the whole state, and may migrate it.
startupProbe: { periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150 }
livenessProbe: { periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 }
readinessProbe: { periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 3 }
terminationGracePeriodSeconds: 30

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# By default, replicas prefer different nodes and zones.
topologySpreadConstraints: []

# "::" on a cluster whose pods have IPv6 addresses.
listenAddress: 0.0.0.0
logLevel: info
# Any flag of `paddock serve`, such as --event-retention=72h.
extraArgs: []
extraEnv: []
extraEnvFrom: []
extraVolumes: []
extraVolumeMounts: []
extraInitContainers: []
# RBAC rules for the service's own account, in every namespace.
extraRules: []

leasing:
  enabled: true
  # A Boskos config, as a map or as text. A change is in force without a restart.
  config: null
  # Put beside the config, executable, by name: cleaning scripts and bundles.
  files: {}
  # In place of the two above.
  existingConfigMap: ""
  configKey: config.yaml
  # A Service named `boskos`, where Boskos clients look by default.
  boskosService:
    enabled: false

maintenance:
  enabled: true
  # A maintenance-controller config. Some plugins need extraRules.
  config: null
  existingConfigMap: ""
  configKey: config.yaml

capacity:
  enabled: true
  # Pools, machine types and reservations.
  config: null
  existingConfigMap: ""
  configKey: config.yaml
  # Let it resize every MachineDeployment, or read and resize Titus' pools. Other targets need extraRules.
  clusterApi: false
  titus: false

graph:
  enabled: true
  # A Secret whose `key`, of 32 characters or more, encrypts stored manifests. By default one is made.
  existingSecret: ""

quota:
  enabled: true
  # Leaves the hierarchy, and the CRDs, to a running HNC.
  besideHnc: false
  installCrds: true
  # Records what would be denied, and allows it.
  audit: false
  # Kept out of every tree, like the release's own. Name your database's namespace here.
  excludedNamespaces: []

console:
  enabled: true

auth:
  # A Kubernetes token must be for one of these. The services' own tokens are for the first.
  audiences: [paddock]
  # Entries of the token file, for callers with no Kubernetes identity. Give hashes, not tokens.
  users: []
  # Listeners with neither authentication nor TLS. The webhooks keep their TLS, and are here because
  # few API servers are set up to present a certificate.
  insecure: [webhook]
  # Listeners with authentication but no TLS: behind a mesh, or for old Boskos clients.
  plaintext: []

tls:
  # A Secret with tls.crt, tls.key and ca.crt. By default one is made, and kept across upgrades.
  existingSecret: ""
  # More names and addresses for the certificate that the chart makes.
  extraHosts: []
  extraIps: []
  # A Secret whose ca.crt signs the client certificates to accept.
  clientCaSecret: ""

rbac:
  create: true
  # These write to the cluster as their caller. An account that may impersonate can become anyone.
  # Graph needs it for every run, quota for its four writing calls, and capacity for UpdateNode.
  impersonators: [graph, quota]
  # Who gets each role in every namespace, as lists of RBAC subjects.
  subjects:
    viewer: []
    user: []
    operator: []
    admin: []
    janitor: []
    metrics-reader: []
    webhook-caller: []

networkPolicy:
  enabled: true
  # Who may reach each port, besides the release's own pods: a list of peers, or `anywhere`.
  from:
    grpc: [{ namespaceSelector: {} }]
    boskos: [{ namespaceSelector: {} }]
    console: [{ namespaceSelector: {} }]
    admin: [{ namespaceSelector: {} }]
    status: []
    # Only the API server, or the agents that tunnel for it, need it. No selector finds them everywhere.
    webhook: anywhere
    nats: []

nats:
  # One server with a volume, a token and TLS. It is left out when external.url is set.
  enabled: true
  # A Secret with its `token`. By default one is made.
  existingSecret: ""
  image:
    repository: nats
    # It needs a shell.
    tag: 2.11-alpine
    digest: ""
    pullPolicy: IfNotPresent
  persistence:
    storageClass: ""
    size: 10Gi
  resources:
    requests: { cpu: 50m, memory: 64Mi }
    limits: { memory: 512Mi }
  external:
    url: ""
    existingSecret: ""
    # The Secret's key for each file that is needed: creds, token, ca, cert and key.
    keys: {}

# These three need the Prometheus operator, or Grafana's dashboard sidecar.
monitoring:
  podMonitor:
    enabled: false
    labels: {}
    interval: 30s
    # A Secret with the `token` that Prometheus presents. By default one is made, and given its role.
    existingSecret: ""
  prometheusRule:
    enabled: false
    labels: {}
  dashboard:
    enabled: false
    labels: { grafana_dashboard: "1" }

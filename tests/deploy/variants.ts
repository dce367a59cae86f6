// Sets of values that between them reach every branch of the chart.

const USERS_SECRETS = {
  tls: { existingSecret: "own-tls", clientCaSecret: "own-client-ca" },
  graph: { existingSecret: "own-key" },
};

export const VARIANTS = {
  default: {},

  replicas: {
    layout: "separate",
    database: { existingSecret: "postgres" },
    maintenance: { config: { intervals: { requeue: "1m" } }, replicas: 3 },
    capacity: { clusterApi: true, titus: true, existingConfigMap: "pools" },
    quota: { audit: true, excludedNamespaces: ["postgres"] },
    rbac: { subjects: { operator: [{ kind: "Group", name: "sre" }] } },
    networkPolicy: { from: { webhook: [{ ipBlock: { cidr: "10.0.0.0/28" } }] } },
    nats: { existingSecret: "own-nats" },
    ...USERS_SECRETS,
  },

  boskos: {
    fullnameOverride: "leases",
    leasing: {
      config: "resources: [{type: rig, names: [rig-1]}]\n",
      files: { "janitor.sh": "#!/bin/sh\n" },
      boskosService: { enabled: true },
      image: { repository: "janitor", tag: "7" },
      extraEnv: [{ name: "GOOGLE_APPLICATION_CREDENTIALS", value: "/etc/cloud/key.json" }],
      extraVolumes: [{ name: "cloud", secret: { secretName: "cloud" } }],
      extraVolumeMounts: [{ name: "cloud", mountPath: "/etc/cloud" }],
    },
    ...Object.fromEntries(
      ["maintenance", "capacity", "graph", "quota", "console", "nats"].map((name) => [
        name,
        { enabled: false },
      ]),
    ),
    auth: { insecure: ["boskos"] },
    tls: USERS_SECRETS.tls,
  },

  mesh: {
    layout: "separate",
    commonLabels: { team: "platform" },
    podAnnotations: { "linkerd.io/inject": "enabled" },
    tolerations: [{ key: "system", operator: "Exists" }],
    auth: { plaintext: ["grpc", "boskos", "admin", "console", "status"] },
    networkPolicy: { enabled: false },
    nats: {
      external: { url: "tls://nats:4222", existingSecret: "nats", keys: { creds: "user.creds" } },
    },
    ...USERS_SECRETS,
    graph: { ...USERS_SECRETS.graph, idle: true, persistence: { existingClaim: "runs" } },
    quota: { besideHnc: true },
  },
};

export const MONITORED = {
  monitoring: {
    podMonitor: { enabled: true, labels: { release: "prometheus" } },
    prometheusRule: { enabled: true },
    dashboard: { enabled: true },
  },
};

// A generated cluster, with objects about as large and as varied as a real one's.

export const PODS_PER_NODE = 30;
export const HOST = "kubernetes.io/hostname";
export const ZONE = "topology.kubernetes.io/zone";
export const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
/** A resource whose amount, on the first node, is the number of the last burst of changes. */
export const MARK = "bench.example/burst";
export const NAMESPACES = 200;
export const DAEMON_SETS = ["network", "logs", "metrics"];

const POOLS = 10;
const REPLICAS = 25;
const CREATED = "2024-01-01T00:00:00Z";
const CPUS = ["100m", "250m", "500m", "1", "1500m", "2", "750m"];
const MEMORIES = ["256Mi", "512Mi", "1Gi", "2Gi", "4Gi"];

export function nodeName(at: number): string {
  return `node-${String(at).padStart(5, "0")}.fleet.internal`;
}

function uidOf(at: number): string {
  return `${at.toString(16).padStart(8, "0")}-7c1e-4b0a-9d53-2f6a8e41c0b7`;
}

function conditions(status: string, ...types: string[]): object[] {
  return types.map((type) => ({ type, status, lastProbeTime: null, lastTransitionTime: CREATED }));
}

export function nodeAt(at: number): object {
  const name = nodeName(at);
  const pool = at % POOLS;
  const allocatable = {
    cpu: pool % 2 === 0 ? "31850m" : "63770m",
    // Nodes of one type differ by a few pages.
    memory: `${(pool % 2 === 0 ? 125_000_000 : 250_000_000) + (at % 7) * 4}Ki`,
    "ephemeral-storage": "95491281146",
    "hugepages-1Gi": "0",
    "hugepages-2Mi": "0",
    pods: "110",
    ...(pool === 9 && { "nvidia.com/gpu": "8" }),
  };
  const labels = {
    [HOST]: name,
    [ZONE]: `zone-${at % 3}`,
    "topology.kubernetes.io/region": "region-1",
    "kubernetes.io/arch": "amd64",
    "kubernetes.io/os": "linux",
    "node.kubernetes.io/instance-type": `type-${pool}`,
    "karpenter.sh/nodepool": `pool-${pool}`,
  };
  return {
    metadata: { name, uid: uidOf(at), resourceVersion: "1", creationTimestamp: CREATED, labels },
    spec: { providerID: `cloud:///${uidOf(at)}` },
    status: {
      allocatable,
      capacity: allocatable,
      conditions: [
        ...conditions("False", "MemoryPressure", "DiskPressure", "PIDPressure"),
        ...conditions("True", "Ready"),
      ],
      images: Array.from({ length: 20 }, (_, image) => ({
        names: [`images.example/app-${image}@sha256:${"5e".repeat(32)}`],
        sizeBytes: 100_000_000,
      })),
    },
  };
}

export function namespaceAt(at: number): object {
  const name = `team-${at}`;
  const labels = { "kubernetes.io/metadata.name": name };
  return { metadata: { name, uid: uidOf(at), resourceVersion: "1", labels } };
}

export function daemonSetAt(at: number): object {
  const metadata = { name: DAEMON_SETS[at], namespace: "team-0", resourceVersion: "1" };
  const requests = { cpu: "100m", memory: "256Mi" };
  return { metadata, spec: { template: { spec: { containers: [{ resources: { requests } }] } } } };
}

/** The first pods are the DaemonSets'. A tenth of the workloads avoid themselves, and a tenth spread. */
function ownerOf(at: number, nodes: number) {
  const daemonSet = DAEMON_SETS[Math.floor(at / nodes)];
  if (daemonSet) {
    const matchFields = [{ key: "metadata.name", operator: "In", values: [nodeName(at % nodes)] }];
    const affinity = { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [{ matchFields }] } } };
    return { kind: "DaemonSet", app: daemonSet, id: 0, spec: { affinity }, labels: {} };
  }
  const id = Math.floor(at / REPLICAS);
  const app = `app-${id}`;
  const labelSelector = { matchLabels: { app } };
  const spread = {
    labelSelector,
    topologyKey: ZONE,
    maxSkew: 2,
    whenUnsatisfiable: "DoNotSchedule",
  };
  const specs = [
    { affinity: { podAntiAffinity: { [REQUIRED]: [{ labelSelector, topologyKey: HOST }] } } },
    { topologySpreadConstraints: [spread] },
  ];
  const spec = specs[id % 10] ?? {};
  if (id % 20 !== 10) return { kind: "ReplicaSet", app, id, spec, labels: {} };
  const labels = { "statefulset.kubernetes.io/pod-name": `${app}-${at}` };
  return { kind: "StatefulSet", app, id, spec, labels };
}

export function podAt(at: number, nodes: number, version = 1, changed?: object): object {
  const { kind, app, id, spec, labels } = ownerOf(at, nodes);
  const requests = {
    cpu: CPUS[id % CPUS.length],
    memory: MEMORIES[id % MEMORIES.length],
    ...changed,
  };
  const resources = { requests, limits: { memory: requests.memory } };
  const image = `images.example/${app}:1.4.2`;
  const token = `kube-api-access-${at.toString(36)}`;
  const mount = { name: token, mountPath: "/var/run/secrets/kubernetes.io/serviceaccount" };
  const address = `10.${at >> 16}.${(at >> 8) & 255}.${at & 255}`;
  return {
    metadata: {
      name: `${app}-${uidOf(id).slice(0, 8)}-${at.toString(36)}`,
      // One team, in whose namespace the questions are asked, runs a quarter of the pods.
      namespace: `team-${id % 4 === 1 ? 1 : id % NAMESPACES}`,
      uid: uidOf(at),
      resourceVersion: String(version),
      creationTimestamp: CREATED,
      labels: { app, "pod-template-hash": uidOf(id).slice(0, 8), tier: "backend", ...labels },
      annotations: { "prometheus.io/scrape": "true", "prometheus.io/port": "9090" },
      ownerReferences: [
        { apiVersion: "apps/v1", kind, name: app, uid: uidOf(id), controller: true },
      ],
    },
    spec: {
      nodeName: nodeName(at % nodes),
      containers: [
        {
          name: "main",
          image,
          resources,
          ports: [{ name: "http", containerPort: 8080, protocol: "TCP" }],
          env: ["LOG_LEVEL", "REGION", "UPSTREAM", "MODE"].map((name) => ({ name, value: app })),
          readinessProbe: { httpGet: { path: "/readyz", port: 8080 }, periodSeconds: 10 },
          volumeMounts: [mount],
          terminationMessagePath: "/dev/termination-log",
          imagePullPolicy: "IfNotPresent",
        },
      ],
      volumes: [
        { name: token, projected: { sources: [{ serviceAccountToken: { path: "token" } }] } },
      ],
      tolerations: ["not-ready", "unreachable"].map((state) => ({
        key: `node.kubernetes.io/${state}`,
        operator: "Exists",
        effect: "NoExecute",
        tolerationSeconds: 300,
      })),
      restartPolicy: "Always",
      dnsPolicy: "ClusterFirst",
      serviceAccountName: "default",
      schedulerName: "default-scheduler",
      priority: 0,
      ...spec,
    },
    status: {
      phase: "Running",
      conditions: conditions("True", "Initialized", "Ready", "ContainersReady", "PodScheduled"),
      podIP: address,
      startTime: CREATED,
      qosClass: "Burstable",
      containerStatuses: [
        {
          name: "main",
          image,
          imageID: `images.example/${app}@sha256:${"5e".repeat(32)}`,
          containerID: `containerd://${uidOf(at).repeat(2)}`,
          state: { running: { startedAt: CREATED } },
          ready: true,
          restartCount: 0,
          allocatedResources: requests,
          resources,
        },
      ],
    },
  };
}

// Small random clusters and pods, dense enough that every constraint often decides something.
import type { JsonObject, Labels, ResourceList } from "../../records.ts";
import { node, pod, type PodOptions } from "../../testing.ts";
import { HOST, REQUIRED, ZONE } from "./specs.ts";

export const NAMESPACES = { red: { team: "a" }, blue: { team: "b" } };
const APPS = ["web", "db", "job"];

export class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed, 0x9e3779b1);
  }

  /** From 0 to `bound` - 1. */
  below(bound: number): number {
    this.#state = (Math.imul(this.#state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * bound);
  }

  pick<Choice>(choices: readonly Choice[]): Choice {
    return choices[this.below(choices.length)] as Choice;
  }

  /** What `make` gives, this many times in a hundred. */
  maybe<Value>(percent: number, make: () => Value): Value | undefined {
    return this.below(100) < percent ? make() : undefined;
  }

  some<Value>(least: number, most: number, make: (at: number) => Value): Value[] {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, at) => make(at));
  }
}

export function randomCluster(dice: Dice) {
  const nodes = dice.some(5, 9, (at) => randomNode(dice, `node-${at}`));
  const pods = dice.some(4, 16, (at) =>
    randomPod(dice, `old-${at}`, {
      node: dice.pick(nodes).metadata.name,
      owner: "ReplicaSet/old",
      deleting: dice.below(8) === 0,
      phase: dice.below(10) === 0 ? "Succeeded" : "Running",
    }),
  );
  return { nodes, pods };
}

function randomNode(dice: Dice, name: string) {
  const allocatable = {
    cpu: dice.pick(["1900m", "3", "4", "6"]),
    memory: dice.pick(["2Gi", "4Gi", "7500Mi"]),
    pods: dice.pick(["3", "5", "8"]),
    ...dice.maybe(50, () => ({ "example.com/gpu": dice.pick(["1", "4"]) })),
  };
  return node(name, allocatable, {
    labels: {
      ...dice.maybe(90, () => ({ [ZONE]: dice.pick(["a", "b", "c"]) })),
      ...dice.maybe(80, () => ({ disk: dice.pick(["ssd", "hdd"]) })),
      generation: dice.pick(["1", "2", "10"]),
    },
    cordoned: dice.below(10) === 0,
    taints: dice.maybe(25, () => [
      `dedicated=${dice.pick(["a", "b"])}:${dice.pick(["NoSchedule", "NoExecute", "PreferNoSchedule"])}`,
    ]),
  });
}

export function randomPod(dice: Dice, name: string, options: PodOptions = {}) {
  const labels = { app: dice.pick(APPS), version: dice.pick(["1", "2"]) };
  const requests: ResourceList = {
    ...dice.maybe(85, () => ({ cpu: dice.pick(["100m", "500m", "950m"]) })),
    ...dice.maybe(70, () => ({ memory: dice.pick(["0.1Gi", "512Mi", "1G"]) })),
  };
  const limits = dice.maybe(12, () => ({ "example.com/gpu": "1" }));
  const ports = dice.maybe(options.node ? 30 : 15, () => [
    {
      containerPort: 80,
      hostPort: 8080,
      protocol: dice.pick(["TCP", "TCP", "UDP"]),
      hostIP: dice.pick([undefined, "127.0.0.1", "127.0.0.2"]),
    },
  ]);
  const terms = () => ({ [REQUIRED]: dice.some(1, 2, () => randomTerm(dice, labels)) });
  const spec = {
    containers: [{ name: "main", image: "main", resources: { requests, limits }, ports }],
    initContainers: dice.maybe(15, () => [
      {
        name: "first",
        image: "first",
        restartPolicy: dice.pick([undefined, "Always"]),
        resources: { requests: { cpu: "700m" } },
        ports: dice.maybe(40, () => [{ containerPort: 90, hostPort: 9090 }]),
      },
    ]),
    nodeSelector: dice.maybe(15, () => ({ disk: "ssd" })),
    tolerations: dice.maybe(40, () => [dice.pick(TOLERATIONS)]),
    affinity: {
      nodeAffinity: dice.maybe(20, () => ({
        [REQUIRED]: { nodeSelectorTerms: dice.some(1, 2, () => dice.pick(NODE_TERMS)) },
      })),
      podAffinity: dice.maybe(15, terms),
      podAntiAffinity: dice.maybe(options.node ? 15 : 25, terms),
    },
    topologySpreadConstraints: dice.maybe(45, () =>
      dice
        .pick([[ZONE], [ZONE], [HOST], ["disk"], [ZONE, HOST]])
        .map((key) => randomSpread(dice, key, labels)),
    ),
  };
  return pod(name, {}, { namespace: dice.pick(["red", "red", "blue"]), labels, spec, ...options });
}

const TOLERATIONS = [
  { operator: "Exists" },
  { key: "dedicated", operator: "Exists" },
  { key: "dedicated", value: "a" },
  { key: "dedicated", operator: "Exists", effect: "NoSchedule" },
  { key: "node.kubernetes.io/unschedulable", operator: "Exists" },
];

const NODE_TERMS = [
  { matchExpressions: [{ key: ZONE, operator: "In", values: ["a", "b"] }] },
  { matchExpressions: [{ key: "disk", operator: "NotIn", values: ["hdd"] }] },
  { matchExpressions: [{ key: "disk", operator: "DoesNotExist" }] },
  { matchExpressions: [{ key: "generation", operator: "Gt", values: ["1"] }] },
  { matchFields: [{ key: "metadata.name", operator: "NotIn", values: ["node-1"] }] },
];

function randomSelector(dice: Dice, own: Labels): JsonObject {
  const labelSelector = dice.pick([
    ...Array.from({ length: 5 }, () => ({ matchLabels: { app: own.app } })),
    { matchLabels: { app: dice.pick(APPS) } },
    { matchExpressions: [{ key: "app", operator: "NotIn", values: [dice.pick(APPS)] }] },
    {},
    undefined,
  ]);
  return { labelSelector, matchLabelKeys: labelSelector && dice.maybe(20, () => ["version"]) };
}

function randomTerm(dice: Dice, own: Labels): JsonObject {
  const selector = randomSelector(dice, own);
  const mayMismatch = selector.labelSelector && !selector.matchLabelKeys;
  return {
    ...selector,
    topologyKey: dice.pick([HOST, HOST, ZONE]),
    mismatchLabelKeys: mayMismatch ? dice.maybe(10, () => ["version"]) : undefined,
    namespaces: dice.maybe(15, () => ["blue"]),
    namespaceSelector: dice.maybe(20, () => dice.pick([{}, { matchLabels: { team: "a" } }])),
  };
}

function randomSpread(dice: Dice, topologyKey: string, own: Labels): JsonObject {
  const soft = dice.below(10) === 0;
  return {
    ...randomSelector(dice, own),
    topologyKey,
    maxSkew: dice.pick([1, 1, 2, 3]),
    whenUnsatisfiable: soft ? "ScheduleAnyway" : "DoNotSchedule",
    minDomains: soft ? undefined : dice.maybe(20, () => dice.pick([2, 4])),
    nodeAffinityPolicy: dice.pick([undefined, "Honor", "Ignore"]),
    nodeTaintsPolicy: dice.pick([undefined, "Honor", "Honor", "Ignore"]),
  };
}

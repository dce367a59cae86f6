import type { connect } from "@paddock/client";
import { whole } from "../shared/report.ts";
import { HOST, nodeName, REQUIRED, ZONE } from "./fleet.ts";

export type Capacity = ReturnType<typeof connect>["capacity"];

/** Gives the gist of its answer. */
export type Question = (capacity: Capacity) => Promise<string>;

const labelSelector = { matchLabels: { app: "new" } };

function podOf(spec: object, ports: object[] = []): object {
  const containers = [
    { name: "main", ports, resources: { requests: { cpu: "2", memory: "4Gi" } } },
  ];
  const metadata = { name: "new", namespace: "team-1", labels: labelSelector.matchLabels };
  return { apiVersion: "v1", kind: "Pod", metadata, spec: { containers, ...spec } };
}

function fitOf(manifest: object): Question {
  return async (capacity) => `${whole((await capacity.fit({ manifest })).fits)} fit`;
}

function drainOf(count: number): Question {
  const nodes = Array.from({ length: count }, (_, at) => nodeName(at));
  return async (capacity) => {
    const { displacedCount, unplacedCount } = await capacity.simulateDrain({ nodes });
    return `${whole(displacedCount - unplacedCount)} of ${whole(displacedCount)} move`;
  };
}

/** The pod that each `fit` asks about. */
export const FITS = new Map([
  ["fit", podOf({})],
  ["fit, with a host port", podOf({}, [{ containerPort: 80, hostPort: 80 }])],
  [
    "fit, with anti-affinity",
    podOf({
      affinity: { podAntiAffinity: { [REQUIRED]: [{ labelSelector, topologyKey: HOST }] } },
    }),
  ],
  [
    "fit, spread over zones",
    podOf({
      topologySpreadConstraints: [
        { labelSelector, topologyKey: ZONE, maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" },
      ],
    }),
  ],
]);

export const QUESTIONS = new Map<string, Question>([
  ...Array.from(FITS, ([name, pod]) => [name, fitOf(pod)] as const),
  ["what-if, of 1 node", drainOf(1)],
  ["what-if, of 20 nodes", drainOf(20)],
  [
    "stranded, in one pool",
    async (capacity) => `${(await capacity.getStranded({ pool: "pool-0" })).stranded.cpu ?? 0} cpu`,
  ],
]);

import type { connect } from "@paddock/client";
import { whole } from "../shared/report.ts";
import { HOST, nodeName, REQUIRED, ZONE } from "./fleet.ts";

export type Capacity = ReturnType<typeof connect>["capacity"];

/** Gives the gist of its answer. */
export type Question = (capacity: Capacity) => Promise<string>;

const labelSelector = { matchLabels: { app: "new" } };

function fitOf(spec: object, ports: object[] = []): Question {
  const containers = [
    { name: "main", ports, resources: { requests: { cpu: "2", memory: "4Gi" } } },
  ];
  const metadata = { name: "new", namespace: "team-1", labels: labelSelector.matchLabels };
  const manifest = { apiVersion: "v1", kind: "Pod", metadata, spec: { containers, ...spec } };
  return async (capacity) => `${whole((await capacity.fit({ manifest })).fits)} fit`;
}

function drainOf(count: number): Question {
  const nodes = Array.from({ length: count }, (_, at) => nodeName(at));
  return async (capacity) => {
    const { displacedCount, unplacedCount } = await capacity.simulateDrain({ nodes });
    return `${whole(displacedCount - unplacedCount)} of ${whole(displacedCount)} move`;
  };
}

export const FITS = new Map([
  ["fit", fitOf({})],
  ["fit, with a host port", fitOf({}, [{ containerPort: 80, hostPort: 80 }])],
  [
    "fit, with anti-affinity",
    fitOf({
      affinity: { podAntiAffinity: { [REQUIRED]: [{ labelSelector, topologyKey: HOST }] } },
    }),
  ],
  [
    "fit, spread over zones",
    fitOf({
      topologySpreadConstraints: [
        { labelSelector, topologyKey: ZONE, maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" },
      ],
    }),
  ],
]);

export const QUESTIONS = new Map<string, Question>([
  ...FITS,
  ["what-if, of 1 node", drainOf(1)],
  ["what-if, of 20 nodes", drainOf(20)],
  [
    "stranded, in one pool",
    async (capacity) => `${(await capacity.getStranded({ pool: "pool-0" })).stranded.cpu ?? 0} cpu`,
  ],
]);

// The fleet that is soaked: two pools that scale, plain resources, a quota tree and a profile.
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import {
  addPool,
  addTeam,
  type Fleet,
  type FleetOptions,
  inPostgres,
  POOL_LABEL,
  type ServiceName,
  startFleet,
  until,
} from "../support/fleet/index.ts";
import { LIMITS, POOL_SIZE, POOLS, type Team } from "./limits.ts";
import { NOTE } from "./registers.ts";

const NOTE_TAKING = {
  manifests: fileURLToPath(new URL("bundle", import.meta.url)),
  "service-account": "default/note-taker",
  namespace: "default",
};

const LEASING = {
  resources: [
    { type: "gpu-node", paddock: { pool: "gpu" } },
    // Capacity does not keep a drain off a shared node, so here only the node's lease can.
    { type: "cpu-node", paddock: { pool: "cpu", exclusive: false } },
    { type: "rig", names: ["rig-1", "rig-2", "rig-3", "rig-4"] },
    { type: "badge", names: ["badge-1", "badge-2"] },
    { type: "desk", names: ["desk-1", "desk-2"], paddock: { clean: NOTE_TAKING } },
    { type: "scratch", "max-count": 2, paddock: { setup: NOTE_TAKING } },
  ],
};

/** The profile drains a node that is labelled `outdated`, and labels it `flash` until that goes. */
const MAINTENANCE = {
  intervals: { requeue: "2s" },
  instances: {
    check: [{ name: "outdated", type: "hasLabel", config: { key: "outdated" } }],
    trigger: [
      { name: "drain", type: "eviction", config: { action: "drain" } },
      { name: "uncordon", type: "eviction", config: { action: "uncordon" } },
      { name: "flash", type: "alterLabel", config: { key: "flash", value: "now" } },
      { name: "unflash", type: "alterLabel", config: { key: "flash", remove: true } },
    ],
  },
  profiles: [
    {
      name: "firmware",
      operational: { transitions: [{ check: "outdated", next: "maintenance-required" }] },
      "maintenance-required": { transitions: [{ check: "outdated", next: "in-maintenance" }] },
      "in-maintenance": {
        enter: "drain && flash",
        transitions: [{ check: "!outdated", trigger: "unflash && uncordon", next: "operational" }],
      },
    },
  ],
  paddock: {
    drain: { allowPending: false },
    budgets: LIMITS.budgets.map(({ name, pool, max }) => ({
      name,
      maxUnavailable: max,
      selector: pool && `${POOL_LABEL}=${pool}`,
    })),
  },
};

export interface SceneOptions extends FleetOptions {
  /** The services that share a PostgreSQL. Each of the others is one process, on SQLite. */
  readonly replicas?: Partial<Record<ServiceName, number>>;
  readonly console?: boolean;
}

export function startServices({
  replicas,
  console,
  ...options
}: SceneOptions = {}): Promise<Fleet> {
  const storeOf = (name: ServiceName) => (replicas?.[name] ? inPostgres(replicas[name]) : {});
  const wanted = {
    leasing: { ...storeOf("leasing"), config: LEASING },
    maintenance: { ...storeOf("maintenance"), config: MAINTENANCE },
    capacity: storeOf("capacity"),
    quota: storeOf("quota"),
    graph: storeOf("graph"),
    ...(console && { console: {} }),
  };
  return startFleet(wanted, options);
}

export async function stock(fleet: Fleet): Promise<void> {
  const create = (words: string) => fleet.cluster.kubectl(["create", ...words.split(" ")]);
  await Promise.all([
    create("role note-taker --resource=configmaps --verb=*"),
    create("rolebinding note-taker --role=note-taker --serviceaccount=default:note-taker"),
    addTeams(fleet),
    // An operator may not put claims.
    fleet.release.caller("tester", "paddock-admin"),
    fleet.paddock.leasing.createResource({ resource: { name: NOTE, type: NOTE, state: "free" } }),
    ...POOLS.map(async (pool) => {
      await addPool(fleet, pool, POOL_SIZE.minSize, POOL_SIZE);
      await until(async () => {
        const { status } = await fleet.paddock.leasing.getTypeStatus({ type: `${pool}-node` });
        expect(status?.total).toBe(POOL_SIZE.minSize);
      });
    }),
  ]);
}

async function addTeams(fleet: Fleet): Promise<void> {
  for (const team of LIMITS.teams) {
    await addTeam(fleet, team.name, { parent: team.parent, hard: hardOf(team) });
  }
  // Pods are bound by a quota only once its object reports the limit.
  const quota = { apiVersion: "hnc.x-k8s.io/v1alpha2", kind: "HierarchicalResourceQuota" };
  for (const team of LIMITS.teams) {
    await until(async () => {
      const stored = await fleet.kube.get({ ...quota, namespace: team.name, name: "budget" });
      expect(stored).toMatchObject({ status: { hard: hardOf(team) } });
    });
  }
}

function hardOf({ leases, pods }: Team): Record<string, string> {
  const hard = Object.entries(leases).map(([type, max]) => [
    `leases.paddock.dev/${type}`,
    `${max}`,
  ]);
  return Object.fromEntries(pods === undefined ? hard : [...hard, ["pods", `${pods}`]]);
}

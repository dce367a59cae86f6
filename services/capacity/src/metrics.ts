import type { BatchObservableResult, Meter, ObservableGauge } from "@opentelemetry/api";
import { NODE_CLASSES, type Vector } from "@paddock/capacity-model";
import { objectCounter } from "@paddock/runtime";
import type { Backends } from "./backends.ts";
import type { Picture } from "./domain/picture.ts";
import type { OnEnd } from "./scaler/resizer.ts";

const GAUGES = {
  cluster_synced: "0 while the view of the cluster may be behind.",
  problems: "Objects and files that could not be read.",
  claims: "Granted claims, by kind.",
  pool_nodes: "Nodes, by pool and class.",
  pool_allocatable:
    "What nodes can allocate, by pool, class and resource, in cores, bytes or units.",
  pool_requested: "What pods request, by pool, the class of their node, and resource.",
  pool_size: "The shapes that a pool has been asked for or, if none, that it has.",
  pool_recommended_size: "The size that a pool should have, within its rules.",
  pool_needed_size: "The size that a pool would need with no greatest size.",
  pool_max_size: "The greatest size that a pool's rules allow.",
  pool_not_provisioned: "Shapes asked for, and neither active nor bootstrapping.",
  pool_unmet: "Pods and other needs with no room even at the recommended size.",
  pool_target_failed: "1 while a pool's target cannot be read.",
} as const;

type Name = keyof typeof GAUGES;
type Observe = (name: Name, value: number, labels?: Record<string, string>) => void;

/** Returns the function that counts a resize which has ended. */
export function reportMetrics(meter: Meter, { store, world }: Backends): OnEnd {
  const gauges = new Map<string, ObservableGauge>();
  for (const [name, description] of Object.entries(GAUGES)) {
    gauges.set(name, meter.createObservableGauge(`paddock_capacity_${name}`, { description }));
  }
  const collect = async (result: BatchObservableResult): Promise<void> => {
    const observe: Observe = (name, value, labels) => {
      const gauge = gauges.get(name);
      if (gauge) result.observe(gauge, value, labels);
    };
    observe("cluster_synced", Number(world.staleness === undefined));
    if (world.unready !== undefined) return;
    // The store reports its own failures, and the other metrics are still worth a scrape.
    await store
      .readPicture((now) => observeAll(now, world.problems.length, observe))
      .catch(() => undefined);
  };
  meter.addBatchObservableCallback(collect, [...gauges.values()]);

  const countResize = objectCounter<Record<"pool" | "direction" | "outcome", string>>(
    meter,
    "paddock_capacity_resizes_total",
    {
      description: "Resizes of targets that have ended, by pool, direction and outcome.",
      exists: ({ pool }) => store.hasPool(pool),
    },
  );
  return ({ pool, from, to }, failed) => {
    countResize({
      pool,
      direction: to > from ? "up" : "down",
      outcome: failed ? "failed" : "done",
    });
  };
}

function observeAll(picture: Picture, otherProblems: number, observe: Observe): void {
  const { snapshot, registry, catalog } = picture;
  observe("problems", snapshot.cluster.malformed.length + catalog.problems.length + otherProblems);
  const granted = [...registry.claims.values()].filter((claim) => claim.granted);
  for (const kind of ["demand", "pin", "drain"] as const) {
    observe("claims", granted.filter((claim) => claim[kind]).length, { kind });
  }

  for (const each of snapshot.pools) {
    const { name: pool, rules, target } = each.pool;
    for (const nodeClass of NODE_CLASSES) {
      const { count, allocatable, used } = each.totals(nodeClass);
      observe("pool_nodes", count, { pool, class: nodeClass });
      for (const resource of new Set([...allocatable.keys(), ...used.keys()])) {
        const labels = { pool, class: nodeClass, resource };
        observe("pool_allocatable", unitsOf(allocatable, resource), labels);
        observe("pool_requested", unitsOf(used, resource), labels);
      }
    }
    observe("pool_not_provisioned", each.notProvisioned.shapes, { pool });
    if (rules) observe("pool_max_size", rules.maxSize, { pool });
    const failed = registry.poolStates.get(pool)?.targetProblem !== undefined;
    if (target) observe("pool_target_failed", Number(failed), { pool });
  }
  for (const { pool, current, recommended, needed, unmet } of picture.sizing.pools) {
    const unmetCount = unmet.reduce((sum, { count }) => sum + count, 0);
    observe("pool_size", current, { pool });
    observe("pool_recommended_size", recommended, { pool });
    observe("pool_needed_size", needed, { pool });
    observe("pool_unmet", unmetCount, { pool });
  }
}

function unitsOf(vector: Vector, resource: string): number {
  return Number(vector.get(resource) ?? 0n) / 1000;
}

// Upstream's two counters of the pods that maintenance has moved.
import type { Meter } from "@opentelemetry/api";
import type { KubeClient } from "@paddock/kube";
import { dig } from "@paddock/kube/json";
import type { Runtime } from "@paddock/runtime";
import type { FleetIndex } from "./domain/fleet.ts";
import type { Workload } from "./domain/pods.ts";
import type { Counters } from "./reconciler/counters.ts";

const OWNER_PREFIXES = new Map([
  ["DaemonSet", "daemon_set_"],
  ["Deployment", "deployment_"],
  ["ReplicaSet", "replica_set_"],
  ["StatefulSet", "stateful_set_"],
]);

const LOOKUP_TIMEOUT_MS = 10_000;
/** A workload may have no pod for a while, just after its drain above all. */
export const FORGET_EVERY_MS = 3_600_000;

interface Series {
  readonly labels: { readonly owner: string; readonly namespace: string; readonly profile: string };
  pods: number;
  perReplica: number;
  countedAtMs?: number;
}

interface Sources extends Pick<Runtime, "clock" | "log"> {
  readonly fleet: FleetIndex;
  readonly kube: KubeClient;
}

export function countShuffles(meter: Meter, sources: Sources): Counters["shuffled"] {
  const { fleet, kube, clock, log } = sources;
  const counted = new Map<string, Series>();
  let forgotAtMs = clock.now();

  /** Drops the series of workloads that have no pod, and were not counted since the last time. */
  function forgetGone(): void {
    if (clock.now() - forgotAtMs < FORGET_EVERY_MS) return;
    const present = new Set<string>();
    for (const { name } of fleet.nodes()) {
      for (const each of fleet.workloadsOn(name)) present.add(`${each.namespace}/${ownerOf(each)}`);
    }
    for (const [key, { labels, countedAtMs = 0 }] of counted) {
      const isGone = !present.has(`${labels.namespace}/${labels.owner}`);
      if (isGone && countedAtMs < forgotAtMs) counted.delete(key);
    }
    forgotAtMs = clock.now();
  }

  const pods = meter.createObservableCounter("maintenance_controller_pod_shuffle_count", {
    description: "Pods of a workload that were on a node as it entered maintenance.",
  });
  const shares = meter.createObservableCounter("maintenance_controller_pod_shuffles_per_replica", {
    description: "The same, each divided by the workload's replicas at the time.",
  });
  meter.addBatchObservableCallback(
    (result) => {
      forgetGone();
      // Without a zero before it, Prometheus would not see a series' first increase.
      const all = new Map(counted);
      for (const { name, profiles } of fleet.nodes()) {
        for (const profile of profiles.keys()) {
          for (const workload of fleet.workloadsOn(name)) seriesIn(all, workload, profile);
        }
      }
      for (const series of all.values()) {
        result.observe(pods, series.pods, series.labels);
        result.observe(shares, series.perReplica, series.labels);
      }
    },
    [pods, shares],
  );

  return async (profile, workloads) => {
    forgetGone();
    const moved = new Map<Series, { workload: Workload; count: number }>();
    for (const workload of workloads) {
      const series = seriesIn(counted, workload, profile);
      if (series) moved.set(series, { workload, count: (moved.get(series)?.count ?? 0) + 1 });
    }
    await Promise.all(
      Array.from(moved, async ([series, { workload, count }]) => {
        series.pods += count;
        series.countedAtMs = clock.now();
        try {
          const replicas = await replicasOf(kube, workload);
          series.perReplica += count / replicas;
        } catch (error) {
          log.warn({ err: error, ...workload }, "a workload's replicas could not be read");
        }
      }),
    );
  };
}

/** Adds the series if it is new. Undefined for a kind that upstream does not count. */
function seriesIn(
  all: Map<string, Series>,
  workload: Workload,
  profile: string,
): Series | undefined {
  const [{ namespace }, owner] = [workload, ownerOf(workload)];
  if (owner === undefined) return undefined;
  const key = `${namespace}/${owner}/${profile}`;
  let series = all.get(key);
  if (!series) {
    series = { labels: { owner, namespace, profile }, pods: 0, perReplica: 0 };
    all.set(key, series);
  }
  return series;
}

function ownerOf({ kind, name }: Workload): string | undefined {
  const prefix = OWNER_PREFIXES.get(kind);
  return prefix && prefix + name;
}

/** At least 1, since the counter could never come back from infinity. */
async function replicasOf(kube: KubeClient, workload: Workload): Promise<number> {
  const signal = AbortSignal.timeout(LOOKUP_TIMEOUT_MS);
  const object = await kube.find({ apiVersion: "apps/v1", ...workload }, { signal });
  const replicas =
    workload.kind === "DaemonSet"
      ? dig(object, "status", "numberReady")
      : dig(object, "spec", "replicas");
  return typeof replicas === "number" ? Math.max(1, replicas) : 1;
}

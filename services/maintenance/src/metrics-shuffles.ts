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

interface Series {
  readonly labels: { readonly owner: string; readonly namespace: string; readonly profile: string };
  pods: number;
  perReplica: number;
}

interface Sources extends Pick<Runtime, "log"> {
  readonly fleet: FleetIndex;
  readonly kube: KubeClient;
}

export function countShuffles(meter: Meter, { fleet, kube, log }: Sources): Counters["shuffled"] {
  const counted = new Map<string, Series>();
  const pods = meter.createObservableCounter("maintenance_controller_pod_shuffle_count", {
    description: "Pods of a workload that were on a node as it entered maintenance.",
  });
  const shares = meter.createObservableCounter("maintenance_controller_pod_shuffles_per_replica", {
    description: "The same, each divided by the workload's replicas at the time.",
  });
  meter.addBatchObservableCallback(
    (result) => {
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
    const moved = new Map<Series, { workload: Workload; count: number }>();
    for (const workload of workloads) {
      const series = seriesIn(counted, workload, profile);
      if (series) moved.set(series, { workload, count: (moved.get(series)?.count ?? 0) + 1 });
    }
    await Promise.all(
      Array.from(moved, async ([series, { workload, count }]) => {
        series.pods += count;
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
  { namespace, kind, name }: Workload,
  profile: string,
): Series | undefined {
  const prefix = OWNER_PREFIXES.get(kind);
  if (prefix === undefined) return undefined;
  const key = `${namespace}/${prefix}${name}/${profile}`;
  let series = all.get(key);
  if (!series) {
    series = { labels: { owner: prefix + name, namespace, profile }, pods: 0, perReplica: 0 };
    all.set(key, series);
  }
  return series;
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

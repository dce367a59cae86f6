// Records the cluster's nodes and pods from the API server, which no service has a say in.
import { conditionOf, Informer, type KubeClient, type KubeObject, nameKey } from "@paddock/kube";
import { dig, textAt } from "@paddock/kube/json";
import { expect } from "vitest";
import { POOL_LABEL, until } from "../support/fleet/index.ts";
import type { Entry, NodeState, PodState } from "./history.ts";

export const NODE = { apiVersion: "v1", kind: "Node" };
export const POD = { apiVersion: "v1", kind: "Pod" };
export const STATE_LABEL = "cloud.sap/maintenance-state";

export type Observer = Awaited<ReturnType<typeof observe>>;

export async function observe(kube: KubeClient, record: (entry: Entry) => void, stop: AbortSignal) {
  const nodes = new Informer(kube, NODE, {
    onChange({ type, object }) {
      const { name, labels, resourceVersion } = object.metadata;
      const state = type === "deleted" ? "gone" : nodeState(object);
      const pool = labels?.[POOL_LABEL] ?? "";
      record({ type: "node", name, revision: Number(resourceVersion), pool, state });
    },
  });
  const pods = new Informer(kube, POD, {
    onChange({ type, object }) {
      const { name, namespace = "", resourceVersion } = object.metadata;
      const state = type === "deleted" ? "gone" : podState(object);
      const node = textAt(object, "spec", "nodeName");
      record({ type: "pod", name, namespace, revision: Number(resourceVersion), node, state });
    },
  });
  for (const informer of [nodes, pods]) void informer.run(stop);
  await Promise.all([nodes.untilSynced(), pods.untilSynced()]);

  return {
    node: (name: string) => nodes.get(name),
    /** Turns a plan's numbers into the names of nodes that exist now. */
    pickNodes(picks: readonly number[]): string[] {
      const names = [...nodes.values()].map(({ metadata }) => metadata.name);
      return [...new Set(picks.flatMap((pick) => names[pick % names.length] ?? []))];
    },
    /** The cluster's revision at some moment during the call. */
    async revision(): Promise<number> {
      const { resourceVersion } = await kube.list(NODE, { fieldSelector: "metadata.name=none" });
      return Number(resourceVersion);
    },
    catchUp: () =>
      until(async () => {
        expect(versionsOf(nodes.values())).toEqual(versionsOf((await kube.list(NODE)).items));
        expect(versionsOf(pods.values())).toEqual(versionsOf((await kube.list(POD)).items));
      }),
  };
}

export function nodeState(node: KubeObject): NodeState {
  const labelled = node.metadata.labels?.[STATE_LABEL] === "in-maintenance";
  return labelled || dig(node, "spec", "unschedulable") ? "out" : "in service";
}

function podState(pod: KubeObject): PodState {
  if (pod.metadata.deletionTimestamp) return "gone";
  const evicted = conditionOf(pod, "DisruptionTarget")?.reason === "EvictionByEvictionAPI";
  return evicted ? "evicted" : "live";
}

function versionsOf(objects: Iterable<KubeObject>) {
  return new Map([...objects].map(({ metadata }) => [nameKey(metadata), metadata.resourceVersion]));
}

// Records the cluster's nodes and pods from the API server, which no service has a say in.
import { setTimeout as delay } from "node:timers/promises";
import {
  conditionOf,
  isKubeError,
  isTransient,
  type KubeClient,
  type KubeObject,
  nameKey,
  type ObjectType,
} from "@paddock/kube";
import { dig, textAt } from "@paddock/kube/json";
import { expect } from "vitest";
import { POOL_LABEL, until } from "../support/fleet/index.ts";
import type { Entry, NodeState, PodState } from "./history.ts";

export const NODE = { apiVersion: "v1", kind: "Node" };
export const POD = { apiVersion: "v1", kind: "Pod" };
export const STATE_LABEL = "cloud.sap/maintenance-state";

const RETRY_MS = 100;

export type Observer = Awaited<ReturnType<typeof observe>>;

export async function observe(kube: KubeClient, record: (entry: Entry) => void, stop: AbortSignal) {
  const [nodes, pods] = await Promise.all([
    follow(kube, NODE, stop, (object, revision, sight) => {
      const { name, labels } = object.metadata;
      const state = sight === "gone" || sight === "unseen" ? sight : nodeState(object);
      record({ type: "node", name, revision, pool: labels?.[POOL_LABEL] ?? "", state });
    }),
    follow(kube, POD, stop, (object, revision, sight) => {
      const { name, namespace = "" } = object.metadata;
      const node = textAt(object, "spec", "nodeName");
      record({ type: "pod", name, namespace, revision, node, state: podState(object, sight) });
    }),
  ]);

  return {
    node: (name: string) => nodes.get(name),
    /** Turns a plan's numbers into the names of nodes that exist now. */
    pickNodes(picks: readonly number[]): string[] {
      const names = [...nodes.keys()];
      return [...new Set(picks.flatMap((pick) => names[pick % names.length] ?? []))];
    },
    /** The cluster's revision at some moment during the call. */
    async revision(): Promise<number> {
      const none = { fieldSelector: "metadata.name=none" };
      return Number((await despiteOutage(() => kube.list(NODE, none), stop)).resourceVersion);
    },
    catchUp: () =>
      until(async () => {
        expect(versionsOf(nodes.values())).toEqual(versionsOf((await kube.list(NODE)).items));
        expect(versionsOf(pods.values())).toEqual(versionsOf((await kube.list(POD)).items));
      }),
  };
}

/** Repeats a request to the API server until there is one to answer it. */
export async function despiteOutage<Reply>(request: () => Promise<Reply>, signal: AbortSignal) {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (!isTransient(error)) throw error;
    }
    await delay(RETRY_MS, undefined, { signal });
  }
}

/** `listed` has been so since the revision. `unseen` may have been anything from the revision on. */
type Sight = "changed" | "gone" | "listed" | "unseen";

/**
 * Keeps a map of one kind's objects current. A restarted API server forgets its changes, and an
 * Informer would report the list that follows as changes, in an order in which they never happened.
 */
async function follow(
  kube: KubeClient,
  type: ObjectType,
  signal: AbortSignal,
  see: (object: KubeObject, revision: number, sight: Sight) => void,
): Promise<Map<string, KubeObject>> {
  const objects = new Map<string, KubeObject>();
  let revision = 0;

  async function list(): Promise<void> {
    const { items, resourceVersion } = await despiteOutage(() => kube.list(type), signal);
    const [before, blindFrom] = [[...objects], revision + 1];
    revision = Number(resourceVersion);
    objects.clear();
    for (const [, object] of before) see(object, blindFrom, "unseen");
    for (const object of items) {
      objects.set(nameKey(object.metadata), object);
      see(object, Math.max(blindFrom, Number(object.metadata.resourceVersion)), "listed");
    }
    for (const [key, object] of before) if (!objects.has(key)) see(object, revision, "gone");
  }

  async function watch(): Promise<void> {
    await kube.watch(type, { resourceVersion: `${revision}`, signal }, ({ type: verb, object }) => {
      revision = Number(object.metadata.resourceVersion);
      if (verb === "BOOKMARK") return;
      if (verb === "DELETED") objects.delete(nameKey(object.metadata));
      else objects.set(nameKey(object.metadata), object);
      see(object, revision, verb === "DELETED" ? "gone" : "changed");
    });
  }

  async function keepWatching(): Promise<void> {
    for (;;) {
      await watch().catch((error: unknown) =>
        isKubeError(error) && error.status === 410 ? list() : undefined,
      );
      await delay(RETRY_MS, undefined, { signal });
    }
  }

  await list();
  // If it fails, `catchUp` does.
  keepWatching().catch(() => {});
  return objects;
}

export function nodeState(node: KubeObject): NodeState {
  const labelled = node.metadata.labels?.[STATE_LABEL] === "in-maintenance";
  return labelled || dig(node, "spec", "unschedulable") ? "out" : "in service";
}

function podState(pod: KubeObject, sight: Sight): PodState {
  if (sight === "gone" || sight === "unseen" || pod.metadata.deletionTimestamp) return "gone";
  const evicted = conditionOf(pod, "DisruptionTarget")?.reason === "EvictionByEvictionAPI";
  return evicted && sight === "changed" ? "evicted" : "live";
}

function versionsOf(objects: Iterable<KubeObject>) {
  return new Map([...objects].map(({ metadata }) => [nameKey(metadata), metadata.resourceVersion]));
}

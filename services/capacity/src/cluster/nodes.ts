import { Cluster } from "@paddock/capacity-model";
import { isIdle, SURPLUS_TAINT } from "@paddock/capacity-model/internal";
import {
  type CallOptions,
  isKubeError,
  type KubeClient,
  type KubeObject,
  type ObjectRef,
  type WriteOptions,
} from "@paddock/kube";
import { listAt, textAt } from "@paddock/kube/json";
import type { NodeId } from "../domain/rows.ts";

export const NODE = { apiVersion: "v1", kind: "Node" };
export const POD = { apiVersion: "v1", kind: "Pod" };

/** The value of each taint and annotation that we put, so that we remove nobody else's. */
export const OUR_MARK = "paddock";

const PATCH_TRIES = 8;

export interface NodePatch {
  readonly metadata?: object;
  readonly spec?: object;
}

export function nodeRef(name: string): ObjectRef {
  return { ...NODE, name };
}

/**
 * Patches a node as it now is. `plan` runs again if the node changes first, and returns undefined
 * to leave it be. The result is the node as this leaves it, or undefined if there is none.
 */
export async function patchNode(
  client: KubeClient,
  name: string,
  plan: (node: KubeObject) => Promise<NodePatch | undefined> | NodePatch | undefined,
  options: WriteOptions,
): Promise<KubeObject | undefined> {
  for (let tries = 1; ; tries++) {
    const node = await client.find(nodeRef(name), options);
    const patch = node && (await plan(node));
    if (!node || !patch) return node;
    const metadata = { ...patch.metadata, resourceVersion: node.metadata.resourceVersion };
    try {
      return await client.patch(nodeRef(name), { ...patch, metadata }, options);
    } catch (error) {
      if (isKubeError(error, "NotFound")) return undefined;
      if (!isKubeError(error, "Conflict") || tries === PATCH_TRIES) throw error;
    }
  }
}

/** Keeps new pods off a node. Unlike a cordon, it can be undone without undoing someone else's. */
export async function markSurplus(
  client: KubeClient,
  node: NodeId,
  options: CallOptions,
): Promise<void> {
  await addTaint(client, node, { key: SURPLUS_TAINT, effect: "NoSchedule" }, options);
}

export async function addTaint(
  client: KubeClient,
  { name, uid }: NodeId,
  { key, effect }: { key: string; effect: string },
  options: CallOptions,
): Promise<void> {
  const plan = (node: KubeObject) =>
    node.metadata.uid !== uid || hasTaint(node, key)
      ? undefined
      : { spec: { taints: [...taintsOn(node), { key, value: OUR_MARK, effect }] } };
  await patchNode(client, name, plan, options);
}

/** Takes off the surplus mark, and with it our taints of the other keys. */
export async function unmark(
  client: KubeClient,
  name: string,
  otherKeys: readonly string[],
  options: CallOptions,
): Promise<void> {
  const goes = (taint: unknown): boolean =>
    textAt(taint, "key") === SURPLUS_TAINT ||
    (otherKeys.includes(textAt(taint, "key")) && textAt(taint, "value") === OUR_MARK);
  const plan = (node: KubeObject) =>
    hasTaint(node, SURPLUS_TAINT)
      ? { spec: { taints: taintsOn(node).filter((taint) => !goes(taint)) } }
      : undefined;
  await patchNode(client, name, plan, options);
}

/** Why a marked node may not be removed. It asks the API server, since an informer may lag. */
export async function whyNotRemovable(
  client: KubeClient,
  { name, uid }: NodeId,
  options: CallOptions,
): Promise<string | undefined> {
  const object = await client.find(nodeRef(name), options);
  if (object?.metadata.uid !== uid) return `node ${name} is gone`;
  if (!hasTaint(object, SURPLUS_TAINT)) return `node ${name} lost its taint ${SURPLUS_TAINT}`;
  return (await isIdleNow(client, object, options)) ? undefined : `node ${name} runs a pod`;
}

/** By a consistent read. A node with anything that cannot be read is not idle. */
export async function isIdleNow(
  client: KubeClient,
  object: KubeObject,
  options: CallOptions,
): Promise<boolean> {
  const { name } = object.metadata;
  const pods = await client.list(POD, { ...options, fieldSelector: `spec.nodeName=${name}` });
  const { nodes, malformed } = Cluster.of([object, ...pods.items]);
  const node = nodes.get(name);
  return node !== undefined && isIdle(node) && malformed.length === 0;
}

export function taintsOn(node: KubeObject): readonly unknown[] {
  return listAt(node, "spec", "taints");
}

function hasTaint(node: KubeObject, key: string): boolean {
  return taintsOn(node).some((taint) => textAt(taint, "key") === key);
}

import * as api from "@paddock/api/capacity";
import {
  Cluster,
  type NodeDraft,
  type NodeRecord,
  planNodeUpdate,
  readNode,
  Snapshot,
} from "@paddock/capacity-model";
import { nodeEtag, nodeMessage, withApiErrors } from "@paddock/capacity-model/answers";
import type { KubeObject } from "@paddock/kube";
import { taintsOf } from "@paddock/resources";
import { ApiError, type Call, requireIdentity, Wakeup } from "@paddock/runtime";
import type { Backends } from "../backends.ts";
import { patchNode } from "../cluster/nodes.ts";
import type { Picture } from "../domain/picture.ts";
import { etagMismatch } from "../domain/refusals.ts";
import type { Transaction } from "../domain/transaction.ts";
import { holdsOn } from "../wire/messages.ts";
import { accepted, once, requireView, rethrow } from "./calls.ts";

/** How long the answer waits for this replica's view to show the change. */
const LONGEST_CATCH_UP_MS = 2000;

/** The view changes only when the cluster says so, so a patch that fails leaves it right. */
export async function updateNode(
  backends: Backends,
  request: api.UpdateNodeRequest,
  call: Call,
): Promise<api.UpdateNodeResponse> {
  requireIdentity(call);
  requireView(backends);
  // The event for the change itself comes from the view, which cannot tell who made it.
  const record = (tx: Transaction): void => {
    const picture = tx.picture();
    const node = picture.snapshot.cluster.nodes.get(request.name);
    if (node) tx.emit({ type: "node.edited", picture, node });
  };
  const steps = async (): Promise<unknown> => {
    const node = await patch(backends, request, call);
    if (!request.validateOnly) await catchUp(backends, node, call.signal);
    return backends.store.readPicture((picture) => {
      const snapshot = snapshotWith(picture, node);
      const holds = holdsOn(picture.registry, node);
      return api.Node.toJSON(nodeMessage(snapshot, snapshot.node(node.name), holds));
    });
  };
  const json = await once(backends, { request, call }, steps, record);
  return { node: api.Node.fromJSON(json) };
}

async function patch(
  { client, store }: Backends,
  request: api.UpdateNodeRequest,
  { caller, signal, trace }: Call,
): Promise<NodeRecord> {
  const { name, etag, validateOnly } = request;
  const plan = (object: KubeObject) =>
    store.readPicture((picture) => {
      const node = recordOf(object);
      accepted(etagMismatch(`node ${name}`, etag, nodeEtag(node)));
      const change = (draft: NodeDraft): void => edit(draft, request);
      return withApiErrors(() => planNodeUpdate(snapshotWith(picture, node), name, change).patch);
    });
  const options = { signal, trace, dryRun: validateOnly };
  const object = await patchNode(client.asCaller(caller), name, plan, options).catch(rethrow);
  if (object) return recordOf(object);
  const message = `there is no node "${name}": \`paddock capacity nodes\` lists them`;
  throw new ApiError("NOT_FOUND", "NODE_NOT_FOUND", message);
}

function edit(draft: NodeDraft, request: api.UpdateNodeRequest): void {
  const { setLabels, removeLabels, addTaints, removeTaints } = request;
  const kept = Object.entries(draft.labels).filter(([key]) => !removeLabels.includes(key));
  draft.labels = { ...Object.fromEntries(kept), ...setLabels };
  const goes = (taint: api.Taint): boolean =>
    [...removeTaints, ...addTaints].some(
      ({ key, effect }) => key === taint.key && (effect === "" || effect === taint.effect),
    );
  draft.taints = [...draft.taints.filter((taint) => !goes(taint)), ...taintsOf(addTaints)];
  draft.unschedulable = request.cordoned ?? draft.unschedulable;
}

function recordOf(object: KubeObject): NodeRecord {
  const record = readNode(object);
  if (record.kind === "Node") return record;
  const message = `Node ${record.key} cannot be read: ${record.message}`;
  throw new ApiError("INVALID_ARGUMENT", "INVALID_OBJECT", message);
}

/** Of one node as the API server has it, with the pods that the view has on it. */
function snapshotWith({ snapshot, catalog, nowMs }: Picture, node: NodeRecord): Snapshot {
  const cluster = new Cluster();
  cluster.put(node);
  for (const pod of snapshot.cluster.nodes.get(node.name)?.pods ?? []) cluster.put(pod);
  const pools = Array.from(catalog.pools.values(), ({ definition }) => definition);
  return new Snapshot(cluster, { nowMs, pools });
}

async function catchUp(
  { world, clock }: Backends,
  node: NodeRecord,
  signal: AbortSignal,
): Promise<void> {
  const deadlineMs = clock.now() + LONGEST_CATCH_UP_MS;
  const { nodes } = world.surroundings().cluster;
  const changed = new Wakeup(clock);
  const unsubscribe = world.onChange(changed.ring);
  while (!signal.aborted && clock.now() < deadlineMs) {
    const seen = nodes.get(node.name);
    if (seen && nodeEtag(seen) === nodeEtag(node)) break;
    await changed.wait(signal, deadlineMs - clock.now());
  }
  unsubscribe();
}

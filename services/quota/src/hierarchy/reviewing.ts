import type { KubeClient } from "@paddock/kube";
import { dnsLabelProblem } from "@paddock/resources";
import { sleep } from "@paddock/runtime";
import { type Denial, notSeenYet } from "../domain/hierarchy/denial.ts";
import { consentsFor, type Move, unauthorized } from "../domain/hierarchy/moves.ts";
import { FIELD_MANAGER, HNC_GROUP, NAMESPACE } from "../domain/hierarchy/names.ts";
import type { QuotaStore } from "../store/quota-store.ts";
import { type AdmissionHandler, ALLOW, deny, type UserInfo } from "../webhook/admission.ts";
import { type Access, type Action, mayDoAnything } from "./access.ts";
import type { ClusterView } from "./view.ts";

const CATCH_UP_MS = 2000;
const POLL_MS = 10;

/** What the hierarchy's webhooks decide with. */
export interface Reviewing {
  readonly cluster: KubeClient;
  readonly view: ClusterView;
  readonly store: QuotaStore;
  readonly access: Access;
}

/** Lets our own writes and excluded namespaces through, and refuses the rest until we have synced. */
export function guarded<T>(
  { view, access }: Reviewing,
  handler: AdmissionHandler<T>,
): AdmissionHandler<T> {
  return async (request, call) => {
    const { resource, name, namespace, fieldManager, user } = request;
    if (view.forest.rules.excluded.has(resource === "namespaces" ? name : namespace)) return ALLOW;
    const claimsToBeOurs = fieldManager === FIELD_MANAGER;
    if (claimsToBeOurs && user.username === (await access.ownName(call.signal))) return ALLOW;
    if (!view.synced) return deny(503, "the hierarchy is still being read: try again in a moment");
    return handler(request, call);
  };
}

/** Waits briefly until the view agrees with the cluster on whether each namespace exists. */
export async function catchUp(
  { cluster, view }: Reviewing,
  names: readonly (string | undefined)[],
  signal: AbortSignal,
): Promise<Denial | undefined> {
  const deadlineMs = cluster.clock.now() + CATCH_UP_MS;
  for (const name of names) {
    if (name === undefined || dnsLabelProblem(name) || view.forest.namespace(name)) continue;
    if (!(await cluster.find({ ...NAMESPACE, name }, { signal, metadataOnly: true }))) continue;
    while (!view.forest.namespace(name)) {
      if (signal.aborted || cluster.clock.now() > deadlineMs) return notSeenYet(name);
      await sleep(cluster.clock, POLL_MS, signal);
    }
  }
  return undefined;
}

/** `byMetadata` is a move by label or annotation, which those who edit namespaces may also make. */
export async function checkConsents(
  { view: { forest }, store, access }: Reviewing,
  move: Move,
  { user, byMetadata = false }: { user: UserInfo; byMetadata?: boolean },
  signal: AbortSignal,
): Promise<Denial | undefined> {
  if (mayDoAnything(user)) return undefined;
  const quotas = await store.read((ledger) => ledger.quotasOver(move.name));
  const limiting = quotas.map(({ namespace }) => namespace);
  for (const consent of consentsFor(forest, move, limiting)) {
    const { namespace } = consent;
    const actions: Action[] = [
      { verb: "update", group: HNC_GROUP, resource: "hierarchyconfigurations", namespace },
    ];
    if (byMetadata) {
      actions.push({
        verb: "update",
        group: "",
        resource: "namespaces",
        namespace,
        name: namespace,
      });
    }
    if (!(await access.mayAny(user, actions, signal))) return unauthorized(user.username, consent);
  }
  return undefined;
}

// Boskos' six routes. Clients match on some of these texts, so all are kept to the byte.
import { isAuthenticated, isLocal, notADuration, parseDuration } from "@paddock/runtime";
import type { Caller } from "@paddock/runtime/cause";
import { operatorReachOf, reachOf } from "../access/holders.ts";
import { authorizeRequest } from "../access/requests.ts";
import { acquireByState } from "../domain/boskos.ts";
import type { Fleet } from "../domain/fleet.ts";
import { reset } from "../domain/holding.ts";
import { mayKnowOwner } from "../domain/reach.ts";
import { isRefused, ON_STANDBY, type Refused } from "../domain/refusals.ts";
import { typeStatus } from "../domain/status.ts";
import { tally } from "../domain/stock.ts";
import type { LeasingStore } from "../store/leasing-store.ts";
import { acquireOnce } from "./acquire.ts";
import { type Asked, type Client, releaseResource, updateResource } from "./holding.ts";
import { mapJson, metricJson, parseUserData, resourceJson } from "./json.ts";
import type { BoskosMetrics } from "./metrics.ts";
import type { BoskosPath } from "./route-table.ts";

export interface Reply {
  readonly status: number;
  readonly body: string;
  readonly contentType?: string;
}

export interface Route<Name extends string = string> {
  readonly wrongMethod: (method: string) => string;
  readonly required: readonly Name[];
  readonly optional?: readonly Name[];
  /** Parameters that were not given are empty. */
  missing(query: Record<Name, string>): string;
  readonly readsBody?: true;
  answer(query: Record<Name, string>, client: Client, body: string): Promise<Reply>;
}

const DONE: Reply = { status: 200, body: "" };
/** In place of an owner that the caller may not know. */
const SOMEONE_ELSE = "someone else";
const ALL_REQUIRED = "all of them must be set in the request.";

export function failure(status: number, message: string): Reply {
  return { status, body: `${message}\n` };
}

function route<const Name extends string>(definition: Route<Name>): Route {
  return definition;
}

function onlyPost(path: string): Route["wrongMethod"] {
  return (method) => `Method ${method}, ${path} only accepts POST.`;
}

function unavailable(what: string): string {
  return `no available resource ${what}, try again later.`;
}

/** How Boskos words a refusal to touch a held resource. */
function refusedOn(
  prefix: string,
  { name, owner, state }: Asked,
  { reason, message, details }: Refused,
  caller: Caller,
): Reply {
  if (reason === "RESOURCE_NOT_FOUND") return failure(404, `${prefix}: ${unavailable(name)}`);
  if (reason === "OWNER_MISMATCH" || reason === "NOT_OWNER") {
    const known = isAuthenticated(caller) && details.owner !== "" ? undefined : details.owner;
    const holder = `currently owned by ${known ?? SOMEONE_ELSE}`;
    return failure(401, `${prefix}: owner mismatch request by ${owner}, ${holder}`);
  }
  if (reason === "STATE_MISMATCH") {
    return failure(409, `${prefix}: state mismatch - expected ${details.state}, current ${state}`);
  }
  return failure(reason === "STANDBY" ? 503 : 400, `${prefix}: ${message}`);
}

/** A type's held resources by owner, where all that are not the caller's own count as one. */
function ownersKnownTo(fleet: Fleet, type: string, caller: Caller): Record<string, number> {
  const reach = reachOf(caller);
  const owners = new Map<string, number>();
  for (const { holder } of fleet.matching({ type, count: 1 })) {
    const lease = holder && fleet.leases.get(holder.leaseId);
    if (lease) tally(owners, mayKnowOwner(lease, reach) ? lease.owner : SOMEONE_ELSE, 1);
  }
  return Object.fromEntries(owners);
}

export function boskosRoutes(
  store: LeasingStore,
  metrics: BoskosMetrics,
): Record<BoskosPath, Route> {
  const acquire = route({
    wrongMethod: onlyPost("/acquire"),
    required: ["type", "state", "dest", "owner"],
    optional: ["request_id"],
    missing: ({ type, state, dest, owner }) =>
      `Bad request: Type: ${type}, state: ${state}, dest: ${dest}, owner: ${owner}, ${ALL_REQUIRED}`,
    async answer({ type, state, dest: heldState, owner, request_id: id }, client) {
      const asking = { type, state, heldState, owner, requestId: id || undefined };
      const outcome = await acquireOnce(store, asking, client);
      if (outcome && !isRefused(outcome)) {
        if (outcome.isNew) metrics.granted(type, outcome.lease);
        return { status: 200, body: resourceJson(outcome.resource) };
      }
      if (outcome?.reason === "NAMESPACE_REQUIRED") {
        const why = `type ${JSON.stringify(type)} needs a namespace, and the config gives this owner none`;
        return failure(403, `Acquire failed: ${why}`);
      }
      const unknown = outcome?.reason === "TYPE_NOT_FOUND";
      const why = unknown
        ? `resource type ${JSON.stringify(type)} does not exist`
        : unavailable(type);
      return failure(404, `Acquire failed: ${why}`);
    },
  });

  const acquireNames = route({
    // Boskos names the wrong route here.
    wrongMethod: onlyPost("/acquire"),
    required: ["state", "dest", "owner", "names"],
    missing: ({ state, dest, owner, names }) =>
      `state: ${state}, dest: ${dest}, owner: ${owner}, names: ${names} - ${ALL_REQUIRED}`,
    async answer({ state, dest: heldState, owner, names }, { principal, cause }) {
      await authorizeRequest(principal, store, { state, priority: 0 });
      const resources = await store.decide(cause, (tx) =>
        acquireByState(tx, names.split(","), { state, heldState, owner }),
      );
      if (isRefused(resources)) return failure(404, `AcquireByState: ${unavailable(state)}`);
      return { status: 200, body: `[${resources.map(resourceJson).join()}]\n` };
    },
  });

  const release = route({
    wrongMethod: onlyPost("/release"),
    required: ["name", "dest", "owner"],
    missing: ({ name, dest, owner }) =>
      `Name: ${name}, dest: ${dest}, owner: ${owner}, ${ALL_REQUIRED}`,
    async answer({ name, dest: state, owner }, client) {
      const asked = { name, owner, state };
      const refusal = await releaseResource(store, client, asked);
      if (!refusal) return DONE;
      return refusedOn(
        `Done failed: ${name} - ${state} (from ${owner})`,
        asked,
        refusal,
        client.cause.caller,
      );
    },
  });

  const update = route({
    wrongMethod: onlyPost("/update"),
    required: ["name", "owner", "state"],
    missing: ({ name, owner, state }) =>
      `Name: ${name}, owner: ${owner}, state : ${state}, ${ALL_REQUIRED}`,
    readsBody: true,
    async answer(asked, client, body) {
      const patch = parseUserData(body);
      if (typeof patch === "string") return failure(400, patch);
      const refusal = await updateResource(store, client, asked, patch);
      if (!refusal) return DONE;
      const { name, state, owner } = asked;
      return refusedOn(
        `Update failed: ${name} - ${state} (${owner})`,
        asked,
        refusal,
        client.cause.caller,
      );
    },
  });

  const resetStale = route({
    wrongMethod: onlyPost("/reset"),
    required: ["type", "state", "expire", "dest"],
    missing: ({ type, state, expire, dest }) =>
      `Type: ${type}, state: ${state}, expire: ${expire}, dest: ${dest}, ${ALL_REQUIRED}`,
    async answer({ type, state, expire, dest }, { cause }) {
      const idleMs = parseDuration(expire);
      if (idleMs === undefined) return failure(400, `expire: ${notADuration(expire)}`);
      const reach = operatorReachOf(cause.caller);
      const owners = await store.decide(cause, (tx) =>
        reset(tx, { type, state, idleMs }, dest, reach),
      );
      if (!isRefused(owners)) return { status: 200, body: mapJson(owners) };
      // The reaper asks again in a minute, so it need not hear of a recovery as a failure.
      return owners.reason === "RECOVERING"
        ? { status: 200, body: "{}" }
        : failure(503, owners.message);
    },
  });

  const metric = route({
    wrongMethod: () => "/metric only accepts GET",
    required: ["type"],
    missing: () => "Type must be set in the request.",
    answer: ({ type }, { cause: { caller } }) =>
      store.read((fleet) => {
        if (fleet.onStandby) return failure(503, ON_STANDBY.message);
        const { total, states, owners: all } = typeStatus(fleet, type);
        if (total === 0) return failure(404, unavailable(type));
        const owners = isLocal(caller) ? all : ownersKnownTo(fleet, type, caller);
        const unowned = Object.values(owners).reduce((left, held) => left - held, total);
        const body = metricJson(type, states, unowned > 0 ? { ...owners, "": unowned } : owners);
        return { status: 200, body, contentType: "application/json" };
      }),
  });

  return {
    "/acquire": acquire,
    "/acquirebystate": acquireNames,
    "/release": release,
    "/update": update,
    "/reset": resetStale,
    "/metric": metric,
  };
}

// Boskos' six routes. Clients match on some of these texts, so all are kept to the byte.
import { notADuration, parseDuration } from "@paddock/runtime";
import type { Cause } from "@paddock/runtime/cause";
import { acquireByState, releaseByName, updateByName } from "../domain/boskos.ts";
import { reset } from "../domain/holding.ts";
import { isRefused, ON_STANDBY, type Refused } from "../domain/refusals.ts";
import { typeStatus } from "../domain/status.ts";
import type { FleetStore } from "../store/fleet-store.ts";
import { acquireOnce } from "./acquire.ts";
import { mapJson, metricJson, parseUserData, resourceJson } from "./json.ts";
import type { BoskosMetrics } from "./metrics.ts";

export interface Reply {
  readonly status: number;
  readonly body: string;
  readonly contentType?: string;
}

export interface Route<Name extends string = string> {
  readonly method: "GET" | "POST";
  readonly wrongMethod: (method: string) => string;
  readonly required: readonly Name[];
  readonly optional?: readonly Name[];
  /** Parameters that were not given are empty. */
  missing(query: Record<Name, string>): string;
  readonly readsBody?: true;
  answer(query: Record<Name, string>, cause: Cause, body: string): Promise<Reply>;
}

const DONE: Reply = { status: 200, body: "" };
const ALL_REQUIRED = "all of them must be set in the request.";

export function failure(status: number, message: string): Reply {
  return { status, body: `${message}\n` };
}

function route<const Name extends string>(definition: Route<Name>): Route {
  return definition;
}

function onlyPost(path: string): Pick<Route, "method" | "wrongMethod"> {
  return {
    method: "POST",
    wrongMethod: (method) => `Method ${method}, ${path} only accepts POST.`,
  };
}

function unavailable(what: string): string {
  return `no available resource ${what}, try again later.`;
}

/** How Boskos words a refusal to touch a held resource. */
function refusedOn(
  prefix: string,
  { name, owner, state }: { name: string; owner: string; state: string },
  { reason, message, details }: Refused,
): Reply {
  if (reason === "RESOURCE_NOT_FOUND") return failure(404, `${prefix}: ${unavailable(name)}`);
  if (reason === "OWNER_MISMATCH") {
    const holder = `currently owned by ${details.owner}`;
    return failure(401, `${prefix}: owner mismatch request by ${owner}, ${holder}`);
  }
  if (reason === "STATE_MISMATCH") {
    return failure(409, `${prefix}: state mismatch - expected ${details.state}, current ${state}`);
  }
  return failure(reason === "STANDBY" ? 503 : 400, `${prefix}: ${message}`);
}

export function boskosRoutes(store: FleetStore, metrics: BoskosMetrics): Map<string, Route> {
  const acquire = route({
    ...onlyPost("/acquire"),
    required: ["type", "state", "dest", "owner"],
    optional: ["request_id"],
    missing: ({ type, state, dest, owner }) =>
      `Bad request: Type: ${type}, state: ${state}, dest: ${dest}, owner: ${owner}, ${ALL_REQUIRED}`,
    async answer({ type, state, dest: heldState, owner, request_id: id }, cause) {
      const asking = { type, state, heldState, owner, requestId: id || undefined };
      const outcome = await acquireOnce(store, asking, cause);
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
    ...onlyPost("/acquire"),
    required: ["state", "dest", "owner", "names"],
    missing: ({ state, dest, owner, names }) =>
      `state: ${state}, dest: ${dest}, owner: ${owner}, names: ${names} - ${ALL_REQUIRED}`,
    async answer({ state, dest: heldState, owner, names }, cause) {
      const resources = await store.decide(cause, (tx) =>
        acquireByState(tx, names.split(","), { state, heldState, owner }),
      );
      if (isRefused(resources)) return failure(404, `AcquireByState: ${unavailable(state)}`);
      return { status: 200, body: `[${resources.map(resourceJson).join()}]\n` };
    },
  });

  const release = route({
    ...onlyPost("/release"),
    required: ["name", "dest", "owner"],
    missing: ({ name, dest, owner }) =>
      `Name: ${name}, dest: ${dest}, owner: ${owner}, ${ALL_REQUIRED}`,
    async answer({ name, dest: state, owner }, cause) {
      const asked = { name, owner, state };
      const refusal = await store.decide(cause, (tx) => releaseByName(tx, asked));
      if (!refusal) return DONE;
      return refusedOn(`Done failed: ${name} - ${state} (from ${owner})`, asked, refusal);
    },
  });

  const update = route({
    ...onlyPost("/update"),
    required: ["name", "owner", "state"],
    missing: ({ name, owner, state }) =>
      `Name: ${name}, owner: ${owner}, state : ${state}, ${ALL_REQUIRED}`,
    readsBody: true,
    async answer(asked, cause, body) {
      const patch = parseUserData(body);
      if (typeof patch === "string") return failure(400, patch);
      const refusal = await store.decide(cause, (tx) => updateByName(tx, asked, patch));
      if (!refusal) return DONE;
      const { name, state, owner } = asked;
      return refusedOn(`Update failed: ${name} - ${state} (${owner})`, asked, refusal);
    },
  });

  const resetStale = route({
    ...onlyPost("/reset"),
    required: ["type", "state", "expire", "dest"],
    missing: ({ type, state, expire, dest }) =>
      `Type: ${type}, state: ${state}, expire: ${expire}, dest: ${dest}, ${ALL_REQUIRED}`,
    async answer({ type, state, expire, dest }, cause) {
      const idleMs = parseDuration(expire);
      if (idleMs === undefined) return failure(400, `expire: ${notADuration(expire)}`);
      const owners = await store.decide(cause, (tx) => reset(tx, { type, state, idleMs }, dest));
      return isRefused(owners)
        ? failure(503, owners.message)
        : { status: 200, body: mapJson(owners) };
    },
  });

  const metric = route({
    method: "GET",
    wrongMethod: () => "/metric only accepts GET",
    required: ["type"],
    missing: () => "Type must be set in the request.",
    answer: ({ type }) =>
      store.read((fleet) => {
        if (fleet.onStandby) return failure(503, ON_STANDBY.message);
        const { total, states, owners } = typeStatus(fleet, type);
        if (total === 0) return failure(404, unavailable(type));
        const unowned = Object.values(owners).reduce((left, held) => left - held, total);
        const body = metricJson(type, states, unowned > 0 ? { ...owners, "": unowned } : owners);
        return { status: 200, body, contentType: "application/json" };
      }),
  });

  return new Map([
    ["/acquire", acquire],
    ["/acquirebystate", acquireNames],
    ["/release", release],
    ["/update", update],
    ["/reset", resetStale],
    ["/metric", metric],
  ]);
}

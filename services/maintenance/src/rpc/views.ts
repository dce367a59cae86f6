// Requests and holds as callers see them, whether they are in memory or have ended.
import type * as Api from "@paddock/api/maintenance";
import { freezeBlocker } from "../domain/controls.ts";
import type { Ledger } from "../domain/ledger.ts";
import { requestEnded, requestNotFound } from "../domain/requests/refusals.ts";
import type { Request } from "../domain/requests/request.ts";
import { notStarted, requestBlocker } from "../domain/requests/rollout.ts";
import { endedHolds, findEnded } from "../store/ended-requests.ts";
import type { MaintenanceStore } from "../store/maintenance-store.ts";
import { holdMessage, requestMessage } from "../wire/requests.ts";
import { accepted } from "./calls.ts";

export function liveRequest(ledger: Ledger, request: Request): Api.MaintenanceRequest {
  const progress = ledger.book.progress(request.id);
  const frozen = notStarted(progress) > 0 ? freezeBlocker(ledger) : undefined;
  return requestMessage(request, progress, requestBlocker(request) ?? frozen);
}

export async function viewRequest(
  store: MaintenanceStore,
  id: string,
): Promise<Api.MaintenanceRequest> {
  // In this order, since a request moves from memory to the history and never back.
  const live = await store.read((ledger) => {
    const request = ledger.book.requests.get(id);
    return request && liveRequest(ledger, request);
  });
  if (live) return live;
  const ended = await store.query((db) => findEnded(db, id));
  const { request, progress } = accepted(ended ?? requestNotFound(id));
  return requestMessage(request, progress);
}

/** In the request's order. */
export async function viewEndedHolds(store: MaintenanceStore, id: string): Promise<Api.Hold[]> {
  const holds = await store.query((db) => endedHolds(db, id));
  return accepted(holds ?? requestNotFound(id)).map((hold) => holdMessage(hold));
}

/** Throws the error for a request that is not in memory. */
export async function refuseAbsent(store: MaintenanceStore, id: string): Promise<never> {
  const ended = await store.query((db) => findEnded(db, id));
  const outcome = ended?.request.end?.outcome;
  const how = outcome === "cancelled" ? "was cancelled" : `has ${outcome}`;
  return accepted<never>(ended ? requestEnded(id, how) : requestNotFound(id));
}

import type { MaintenanceRequest } from "@paddock/api/maintenance";
import type { Call } from "@paddock/runtime";
import { writeOptionsOf } from "@paddock/store";
import type { Transaction } from "../domain/ledger.ts";
import { type Actor, refuseStranger } from "../domain/requests/actor.ts";
import { isRefused, type Refused, requestNotFound } from "../domain/requests/refusals.ts";
import type { Request } from "../domain/requests/request.ts";
import { approve, cancel, pause, resume } from "../domain/requests/steering.ts";
import { accepted, type Backends, type Handlers } from "./calls.ts";
import { actorOf } from "./access.ts";
import { refuseAbsent, viewRequest } from "./views.ts";

export function steeringHandlers({
  store,
}: Backends): Handlers<"approveRequest" | "cancelRequest" | "pauseRequest" | "resumeRequest"> {
  async function steer(
    asked: { requestId: string; id: string },
    call: Call,
    decision: (tx: Transaction, request: Request, actor: Actor) => Request | Refused,
  ): Promise<{ request: MaintenanceRequest }> {
    const { id } = asked;
    const actor = await actorOf(store, call);
    const refusal = await store.decide(
      (tx) => {
        const request = tx.book.requests.get(id);
        const outcome = request ? decision(tx, request, actor) : requestNotFound(id);
        return isRefused(outcome) ? outcome : undefined;
      },
      writeOptionsOf({ request: asked, call }),
    );
    if (refusal?.reason === "REQUEST_NOT_FOUND") await refuseAbsent(store, id);
    accepted(refusal);
    return { request: await viewRequest(store, id) };
  }

  return {
    approveRequest: (asked, call) =>
      steer(asked, call, (tx, request, actor) => approve(tx, request, actor)),

    pauseRequest: (asked, call) =>
      steer(
        asked,
        call,
        (tx, request, actor) =>
          refuseStranger(request, actor) ?? pause(tx, request, actor, asked.reason),
      ),

    resumeRequest: (asked, call) =>
      steer(
        asked,
        call,
        (tx, request, actor) => refuseStranger(request, actor) ?? resume(tx, request, actor, asked),
      ),

    // Cancelling twice is cancelling once, so the request id needs no replay.
    async cancelRequest({ id }, call) {
      const actor = await actorOf(store, call);
      const outcome = await store.decide((tx) => {
        const request = tx.book.requests.get(id);
        return request && (refuseStranger(request, actor) ?? cancel(tx, request, actor));
      });
      accepted(outcome);
      return { request: await viewRequest(store, id) };
    },
  };
}

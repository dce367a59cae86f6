import type { MaintenanceRequest } from "@paddock/api/maintenance";
import { type Call, causeOf } from "@paddock/runtime";
import type { Transaction } from "../domain/ledger.ts";
import { isRefused, type Refused, requestNotFound } from "../domain/requests/refusals.ts";
import type { Request } from "../domain/requests/request.ts";
import { approve, cancel, pause, resume } from "../domain/requests/steering.ts";
import { accepted, type Backends, type Handlers, once } from "./calls.ts";
import { refuseAbsent, viewRequest } from "./views.ts";

export function steeringHandlers({
  store,
}: Backends): Handlers<"approveRequest" | "cancelRequest" | "pauseRequest" | "resumeRequest"> {
  async function steer(
    method: string,
    asked: { requestId: string; id: string },
    call: Call,
    decision: (tx: Transaction, request: Request) => Request | Refused,
  ): Promise<{ request: MaintenanceRequest }> {
    const { id } = asked;
    const refusal = await store.decide(
      (tx) => {
        const request = tx.book.requests.get(id);
        const outcome = request ? decision(tx, request) : requestNotFound(id);
        return isRefused(outcome) ? outcome : undefined;
      },
      once(call, method, asked),
    );
    if (refusal?.reason === "REQUEST_NOT_FOUND") await refuseAbsent(store, id);
    accepted(refusal);
    return { request: await viewRequest(store, id) };
  }

  return {
    approveRequest: (asked, call) =>
      steer("ApproveRequest", asked, call, (tx, request) => approve(tx, request, causeOf(call))),

    pauseRequest: (asked, call) =>
      steer("PauseRequest", asked, call, (tx, request) =>
        pause(tx, request, causeOf(call), asked.reason),
      ),

    resumeRequest: (asked, call) =>
      steer("ResumeRequest", asked, call, (tx, request) =>
        resume(tx, request, causeOf(call), asked),
      ),

    // Cancelling twice is cancelling once, so the request id needs no replay.
    async cancelRequest({ id }, call) {
      await store.decide((tx) => {
        const request = tx.book.requests.get(id);
        if (request) cancel(tx, request, causeOf(call));
      });
      return { request: await viewRequest(store, id) };
    },
  };
}

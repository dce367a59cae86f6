import { type Clock, messageOf, traceHeaders } from "@paddock/runtime";
import { type Admission, admit, type Outcome } from "../domain/admitting.ts";
import { pendingFor } from "../domain/judging.ts";
import type { Counters } from "../metrics.ts";
import type { QuotaStore } from "../store/quota-store.ts";
import {
  type AdmissionCall,
  type AdmissionRequest,
  ALLOW,
  deny,
  type Verdict,
} from "../webhook/admission.ts";

/** Half of the time that the API server gives a webhook. */
export const CATCH_UP_MS = 5000;

type Request = Pick<AdmissionRequest, "user" | "dryRun">;

export interface GateParts {
  readonly store: QuotaStore;
  readonly clock: Clock;
  readonly counters: Counters;
  /** Nothing is refused, not even for want of an answer. */
  readonly audit: boolean;
}

/** Puts a webhook's request to the ledger. A charge is on disk before the request is allowed. */
export class Gate {
  readonly #parts: GateParts;

  constructor(parts: GateParts) {
    this.#parts = parts;
  }

  async pass(admission: Admission, request: Request, call: AdmissionCall): Promise<Verdict> {
    const { counters, audit } = this.#parts;
    let outcome: Outcome;
    try {
      outcome = await this.#decide(admission, request, call);
    } catch (error) {
      if (audit) return unchecked(messageOf(error));
      throw error;
    }
    if (!request.dryRun) counters.admission(admission, outcome);

    if (outcome.kind === "denied") return deny(403, outcome.violation.message);
    if (outcome.kind === "pending") {
      const { message } = outcome.pending;
      return audit ? unchecked(message) : deny(503, `${message}: try again in a moment`);
    }
    if (outcome.audited.length === 0) return ALLOW;
    return { allowed: true, warnings: outcome.audited.map(({ message }) => `audit: ${message}`) };
  }

  async #decide(admission: Admission, request: Request, call: AdmissionCall): Promise<Outcome> {
    const { store, clock, audit } = this.#parts;
    const { user, dryRun } = request;
    const { namespace } = admission.wanted;
    const caller = { name: user.username, groups: [...user.groups] };
    const cause = { caller, trace: traceHeaders(call.trace) };
    const deadlineMs = clock.now() + CATCH_UP_MS;
    for (;;) {
      const outcome = await store.decide(cause, (tx) => admit(tx, admission), { dryRun });
      const leftMs = deadlineMs - clock.now();
      if (outcome.kind !== "pending" || audit || leftMs <= 0) return outcome;
      const caughtUp = await store.until((now) => !pendingFor(now, namespace), leftMs, call.signal);
      if (!caughtUp) return outcome;
    }
  }
}

function unchecked(why: string): Verdict {
  return { allowed: true, warnings: [`audit: not checked against hierarchical quota: ${why}`] };
}

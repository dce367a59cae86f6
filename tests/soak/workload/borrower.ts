import { setTimeout as delay } from "node:timers/promises";
import { durationFromMs } from "@paddock/api/common";
import type { Lease } from "@paddock/client";
import fc from "fast-check";
import { between, percentOfTimes } from "../chance.ts";
import { type Actor, refusal } from "./actor.ts";
import { Tenant } from "./tenant.ts";

const WAIT_MS = 1000;
const STEP_MS = 100;
/** A badge is no node, so its marks need no revision, and it can be lent with no API server. */
const NO_REVISION = 0;

/** Takes leases so short that a fault can outlast them, and tidies up after no failed request. */
export const borrower: Actor<{ ttlMs: number; renewals: number; goesSilent: boolean }> = {
  name: "borrow",
  copies: 3,
  plans: fc.record({
    ttlMs: between(1000, 2500),
    renewals: between(0, 3),
    goesSilent: percentOfTimes(15),
  }),

  async perform({ ttlMs, renewals, goesSilent }, op, stage) {
    const request = {
      clauses: [{ type: "badge", count: 1 }],
      owner: op,
      ttl: durationFromMs(ttlMs),
      waitTimeout: durationFromMs(WAIT_MS),
      returnState: "free",
    };
    const askedAtMs = Date.now();
    let lease: Lease | undefined;
    try {
      for await (const reply of stage.fleet.paddock.leasing.acquireLease(request))
        ({ lease } = reply);
    } catch (error) {
      const reason = refusal(
        error,
        "WAIT_TIMED_OUT",
        "LEASE_ENDED",
        "REQUEST_ABANDONED",
        "UNAVAILABLE",
      );
      return reason === "WAIT_TIMED_OUT" ? "gave up" : "not told";
    }
    if (lease?.phase !== "LEASE_PHASE_HELD") return "not told";

    const tenant = new Tenant(lease, askedAtMs, op, stage);
    for (let left = renewals; ; left--) {
      await delay(STEP_MS);
      tenant.mark(NO_REVISION);
      if (left === 0) break;
      await tenant.renew();
    }
    if (!goesSilent) return tenant.leave();
    for (;;) {
      const reason = await tenant.ending();
      if (reason) return reason;
      await delay(2 * STEP_MS, undefined, { signal: stage.signal });
    }
  },
};

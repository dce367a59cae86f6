import type { AcquireOptions, HeldLease, LeaseRequest, Paddock } from "@paddock/client";
import { UsageError } from "@paddock/runtime/errors";
import { defaultOwner } from "../shared/owner.ts";
import { StatusLine } from "../shared/status-line.ts";
import { describeQueue } from "./describe.ts";
import type { RequestOptions } from "./request-options.ts";
import { warnOfStates } from "./states.ts";

export function toRequest(type: string | undefined, options: RequestOptions): LeaseRequest {
  const { count, selector, name: names, also: clauses, state, heldState, priority } = options;
  if (!type && !selector) {
    if (count !== undefined) throw new UsageError("--count needs a type or a --selector to count");
    if (!names && !clauses) {
      throw new UsageError(
        "give a type, a --selector or a --name; `paddock lease status` lists the types",
      );
    }
  }
  warnOfStates({ "--state": state, "--held-state": heldState });
  return {
    type,
    count,
    selector,
    names,
    clauses,
    state,
    heldState,
    priority,
    owner: options.owner ?? defaultOwner(),
    namespace: options.namespace,
    ttlMs: options.ttl,
    timeoutMs: options.timeout,
  };
}

/** Acquires a lease, and shows the wait on stderr. */
export async function waitForLease(
  paddock: Paddock,
  request: LeaseRequest,
  options: AcquireOptions,
): Promise<HeldLease> {
  const line = new StatusLine(process.stderr);
  let queued = false;
  try {
    return await paddock.leasing.acquire(request, {
      ...options,
      onQueue(queue) {
        if (request.timeoutMs === 0) return;
        queued = true;
        line.show(`Waiting at ${describeQueue(queue)}`);
      },
      onRetry() {
        if (queued) line.show("Waiting for Paddock to come back");
      },
    });
  } finally {
    line.clear();
  }
}

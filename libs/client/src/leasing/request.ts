import { durationFromMs } from "@paddock/api/common";
import { AcquireLeaseRequest } from "@paddock/api/leasing";
import { LONGEST_DURATION_MS } from "@paddock/runtime/limits";
import { invalidField } from "../error.ts";
import { checkRequestShape } from "./request-shape.ts";
import type { LeaseRequest } from "./types.ts";

const INT32_MAX = 2 ** 31 - 1;

/**
 * The request on the wire, less its id and timeout. The server judges it; only what the wire would
 * distort is checked here, such as a count of 0, which would arrive as "unset" and lease one.
 */
export function toAcquireRequest(request: LeaseRequest): AcquireLeaseRequest {
  checkRequestShape(request);
  const { type, selector, count, names = [], ttlMs, timeoutMs, priority } = request;
  checkInteger("count", count, 1);
  checkInteger("priority", priority, -INT32_MAX);
  request.clauses?.forEach((clause, i) => checkInteger(`clauses[${i}].count`, clause.count, 0));
  checkDuration("ttlMs", ttlMs, 1);
  if (timeoutMs !== Infinity) checkDuration("timeoutMs", timeoutMs, 0);
  if (count !== undefined && !type && !selector) {
    throw invalidField("count", "needs a type or a selector to count");
  }

  const clauses = [
    ...(type || selector ? [{ type, selector, count }] : []),
    ...names.map((name) => ({ name })),
    ...(request.clauses ?? []),
  ];
  if (clauses.length === 0) throw invalidField("type", "give a type, a selector, names or clauses");
  return AcquireLeaseRequest.fromPartial({
    clauses,
    owner: request.owner,
    state: request.state,
    heldState: request.heldState,
    returnState: request.returnState,
    namespace: request.namespace,
    priority,
    ttl: ttlMs === undefined ? undefined : durationFromMs(ttlMs),
  });
}

function checkInteger(field: string, value: number | undefined, least: number): void {
  if (value === undefined) return;
  if (!Number.isInteger(value)) throw invalidField(field, `${value} is not a whole number`);
  if (value < least) throw invalidField(field, `${value} is less than ${least}`);
  if (value > INT32_MAX) throw invalidField(field, `${value} is too large`);
}

function checkDuration(field: string, ms: number | undefined, leastMs: number): void {
  if (ms === undefined || (ms >= leastMs && ms <= LONGEST_DURATION_MS)) return;
  throw invalidField(field, `${ms} is not a number of milliseconds from ${leastMs} up`);
}

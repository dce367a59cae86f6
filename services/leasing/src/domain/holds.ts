// Who held what, and for how long. Ended holds come from the store; these are the present ones.
import type { Caller } from "@paddock/runtime/cause";
import { byText } from "@paddock/store/memory";
import type { Fleet } from "./fleet.ts";
import type { EndedLease } from "./lease.ts";

export interface Hold {
  readonly token: number;
  readonly resource: string;
  readonly type: string;
  readonly leaseId: string;
  readonly owner: string;
  readonly caller: Caller;
  readonly createdAtMs: number;
  readonly grantedAtMs: number;
  readonly endedAtMs?: number;
  readonly endReason?: EndedLease["endReason"];
  readonly endedBy?: Caller | undefined;
}

export type HoldKey = Pick<Hold, "token" | "resource">;

export interface HoldFilter {
  readonly resource?: string | undefined;
  readonly type?: string | undefined;
  readonly owner?: string | undefined;
  readonly fromMs?: number | undefined;
  readonly untilMs?: number | undefined;
}

export interface Usage {
  readonly type: string;
  readonly owner: string;
  readonly holds: number;
  readonly totalHoldMs: number;
  readonly longestHoldMs: number;
  readonly totalWaitMs: number;
  readonly longestWaitMs: number;
}

export function latestFirst(a: HoldKey, b: HoldKey): number {
  return b.token - a.token || byText(b.resource, a.resource);
}

export function presentHolds(fleet: Fleet, filter: HoldFilter): Hold[] {
  const holds: Hold[] = [];
  for (const lease of fleet.leases.values()) {
    if (lease.phase !== "held" || lease.grantedAtMs > (filter.untilMs ?? Infinity)) continue;
    const { token, id: leaseId, owner, caller, createdAtMs, grantedAtMs } = lease;
    if (owner !== (filter.owner ?? owner)) continue;
    for (const { name: resource, type } of lease.resources) {
      if (resource !== (filter.resource ?? resource) || type !== (filter.type ?? type)) continue;
      holds.push({ token, resource, type, leaseId, owner, caller, createdAtMs, grantedAtMs });
    }
  }
  return holds;
}

export function usageOf({ type, owner, createdAtMs, grantedAtMs }: Hold, nowMs: number): Usage {
  const holdMs = Math.max(0, nowMs - grantedAtMs);
  const waitMs = grantedAtMs - createdAtMs;
  return {
    type,
    owner,
    holds: 1,
    totalHoldMs: holdMs,
    longestHoldMs: holdMs,
    totalWaitMs: waitMs,
    longestWaitMs: waitMs,
  };
}

/** Orders by type and then owner, neither of which holds a control character. */
export function usageKey({ type, owner }: Usage): string {
  return `${type}\n${owner}`;
}

export class UsageSums {
  readonly #sums = new Map<string, Usage>();

  add(part: Usage): void {
    const sum = this.#sums.get(usageKey(part));
    this.#sums.set(usageKey(part), sum ? add(sum, part) : part);
  }

  sorted(): Usage[] {
    return [...this.#sums.values()].toSorted((a, b) => byText(usageKey(a), usageKey(b)));
  }
}

function add(a: Usage, b: Usage): Usage {
  return {
    ...a,
    holds: a.holds + b.holds,
    totalHoldMs: a.totalHoldMs + b.totalHoldMs,
    longestHoldMs: Math.max(a.longestHoldMs, b.longestHoldMs),
    totalWaitMs: a.totalWaitMs + b.totalWaitMs,
    longestWaitMs: Math.max(a.longestWaitMs, b.longestWaitMs),
  };
}

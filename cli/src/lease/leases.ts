import { durationFromMs } from "@paddock/api/common";
import { Lease } from "@paddock/api/leasing";
import { type LeasingClient, PaddockError, pages } from "@paddock/client";
import { OperatorError } from "@paddock/runtime/errors";
import { ageOf, roughly } from "@paddock/words";
import { describeResources } from "@paddock/words/leasing";
import { withPaddock } from "../shared/connect.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { type Cell, print, printable, table } from "../shared/output.ts";
import { describeOwner, describePhase, printLease } from "./describe.ts";
import { warnOfStates } from "./states.ts";

type Options = OutputOptions & ServerOptions;

const PHASES = { held: "LEASE_PHASE_HELD", waiting: "LEASE_PHASE_WAITING" } as const;

export function get(id: string, options: Options): Promise<void> {
  return showLease(id, options, (leasing) => leasing.getLease({ id }));
}

export function renew(id: string, options: Options & { ttl?: number }): Promise<void> {
  return showLease(id, options, (leasing) =>
    leasing.renewLease({ id, ttl: optional(options.ttl) }),
  );
}

export async function reclaim(receipt: string, options: Options): Promise<void> {
  const { lease } = await withPaddock(options, ({ leasing }) => leasing.reclaimLease({ receipt }));
  if (!lease) throw new OperatorError("the server's answer holds no lease");
  printLease(options.output, lease);
}

export function release(id: string, options: Options & { state?: string }): Promise<void> {
  warnOfStates({ "--state": options.state });
  return showLease(id, options, (leasing) => leasing.releaseLease({ id, state: options.state }));
}

export function revoke(
  id: string,
  options: Options & { notice?: number; reason?: string },
): Promise<void> {
  const request = { id, notice: optional(options.notice || undefined), reason: options.reason };
  return showLease(id, options, (leasing) => leasing.revokeLease(request));
}

export async function checkToken(resource: string, token: number, options: Options): Promise<void> {
  const { current } = await withPaddock(options, ({ leasing }) =>
    leasing.checkToken({ resource, fencingToken: token }),
  );
  const verdict = printable(`token ${token} is ${current ? "current" : "stale"} for ${resource}`);
  print(options.output, { current }, () => verdict);
  if (!current) process.exitCode = 1;
}

export async function list(
  options: Options & { type?: string; owner?: string; phase?: keyof typeof PHASES },
): Promise<void> {
  const { type, owner, phase } = options;
  const request = { type, owner, phases: phase && [PHASES[phase]], pageSize: 1000 };
  const leases: Lease[] = [];
  await withPaddock(options, async ({ leasing }) => {
    for await (const page of pages(leasing.listLeases, request)) leases.push(...page.leases);
    // An unknown type is refused here, where a list just has nothing in it.
    if (type && leases.length === 0) await leasing.getTypeStatus({ type });
  });
  print(
    options.output,
    leases.map((lease) => Lease.toJSON(lease)),
    () =>
      table(
        ["ID", "PHASE", "RANK", "OWNER", "AGE", "ENDS IN", "RESOURCES"],
        leases.toSorted((a, b) => rankOf(a) - rankOf(b)).map(rowOf),
        "No leases.",
      ),
  );
}

/** Holders come first, at 0. */
function rankOf({ queue }: Lease): number {
  return queue?.position ?? 0;
}

function rowOf(lease: Lease): Cell[] {
  const ends = [lease.expireTime, lease.maxHoldTime, lease.revocation?.revokeTime];
  const endMs = Math.min(...ends.map((time) => time?.getTime() ?? Infinity));
  return [
    lease.id,
    describePhase(lease) + (lease.revocation ? " (on notice)" : ""),
    lease.queue?.position,
    describeOwner(lease),
    ageOf(lease.grantTime ?? lease.createTime),
    lease.grantTime && endMs !== Infinity ? roughly(endMs - Date.now()) : undefined,
    describeResources(lease),
  ];
}

async function showLease(
  id: string,
  options: Options,
  call: (leasing: LeasingClient) => Promise<{ lease: Lease | undefined }>,
): Promise<void> {
  const { lease } = await withPaddock(options, async ({ leasing }) => {
    try {
      return await call(leasing);
    } catch (error) {
      const unknown = error instanceof PaddockError && error.reason === "LEASE_NOT_FOUND";
      if (unknown) await refuseResourceName(leasing, id);
      throw error;
    }
  });
  if (!lease) throw new OperatorError("the server's answer holds no lease");
  printLease(options.output, lease);
}

/** Boskos releases by a resource's name, so people try that here. */
async function refuseResourceName(leasing: LeasingClient, name: string): Promise<void> {
  const found = await leasing.getResource({ name }).catch(() => undefined);
  if (!found?.resource) return;
  const { leaseId, owner } = found.resource;
  const advice = leaseId
    ? `${owner} holds it under the lease ${leaseId}`
    : "nobody holds it, and `paddock lease set-state` changes its state";
  throw new OperatorError(printable(`"${name}" is a resource, not a lease: ${advice}`));
}

function optional(ms: number | undefined) {
  return ms === undefined ? undefined : durationFromMs(ms);
}

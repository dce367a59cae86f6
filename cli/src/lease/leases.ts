import { durationFromMs } from "@paddock/api/common";
import { Lease } from "@paddock/api/leasing";
import { type LeasingClient, pages } from "@paddock/client";
import { OperatorError } from "@paddock/runtime/errors";
import { withPaddock } from "../shared/connect.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { type Cell, print, printable, roughly, table } from "../shared/output.ts";
import { ageOf, describePhase, describeResources, printLease } from "./describe.ts";

type Options = OutputOptions & ServerOptions;

const PHASES = { held: "LEASE_PHASE_HELD", waiting: "LEASE_PHASE_WAITING" } as const;

export function get(id: string, options: Options): Promise<void> {
  return showLease(options, (leasing) => leasing.getLease({ id }));
}

export function renew(id: string, options: Options & { ttl?: number }): Promise<void> {
  return showLease(options, (leasing) => leasing.renewLease({ id, ttl: optional(options.ttl) }));
}

export function release(id: string, options: Options & { state?: string }): Promise<void> {
  return showLease(options, (leasing) => leasing.releaseLease({ id, state: options.state }));
}

export function revoke(
  id: string,
  options: Options & { notice?: number; reason?: string },
): Promise<void> {
  const request = { id, notice: optional(options.notice || undefined), reason: options.reason };
  return showLease(options, (leasing) => leasing.revokeLease(request));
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
  const request = { type, owner, phase: phase && PHASES[phase], pageSize: 1000 };
  const leases: Lease[] = [];
  await withPaddock(options, async ({ leasing }) => {
    for await (const page of pages(leasing.listLeases, request)) leases.push(...page.leases);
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
  const ends = [lease.expireTime, lease.maxHoldTime, lease.revocation?.deadline];
  const endMs = Math.min(...ends.map((time) => time?.getTime() ?? Infinity));
  return [
    lease.id,
    describePhase(lease) + (lease.revocation ? " (on notice)" : ""),
    lease.queue?.position,
    lease.owner,
    ageOf(lease.grantTime ?? lease.createTime),
    lease.grantTime && endMs !== Infinity ? roughly(endMs - Date.now()) : undefined,
    describeResources(lease),
  ];
}

async function showLease(
  options: Options,
  call: (leasing: LeasingClient) => Promise<{ lease: Lease | undefined }>,
): Promise<void> {
  const { lease } = await withPaddock(options, ({ leasing }) => call(leasing));
  if (!lease) throw new OperatorError("the server's answer holds no lease");
  printLease(options.output, lease);
}

function optional(ms: number | undefined) {
  return ms === undefined ? undefined : durationFromMs(ms);
}

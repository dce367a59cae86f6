import { type Duration, durationToMs } from "@paddock/api/common";
import { Hold, Usage } from "@paddock/api/leasing";
import { pages } from "@paddock/client";
import { roughly, timestamp } from "@paddock/words";
import { describeEnd } from "@paddock/words/leasing";
import { withPaddock } from "../shared/connect.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { type Cell, print, table } from "../shared/output.ts";
import { actorOf, describeDuration, describeOwner } from "./describe.ts";

interface Options extends OutputOptions, ServerOptions {
  readonly type?: string;
  readonly owner?: string;
  readonly since?: Date;
  readonly until?: Date;
}

export async function history(
  resource: string | undefined,
  options: Options & { limit?: number },
): Promise<void> {
  const { limit = Infinity } = options;
  const request = { ...filtersOf(options), resource, pageSize: Math.min(limit, 1000) };
  const holds: Hold[] = [];
  await withPaddock(options, async ({ leasing }) => {
    for await (const page of pages(leasing.listHolds, request)) {
      holds.push(...page.holds.slice(0, limit - holds.length));
      if (holds.length === limit) break;
    }
  });
  const json = holds.map((hold) => Hold.toJSON(hold));
  const header = ["RESOURCE", "TYPE", "OWNER", "GRANTED", "WAITED", "HELD", "END", "LEASE"];
  print(options.output, json, () => table(header, holds.map(holdRow), "No holds."));
}

function holdRow(hold: Hold): Cell[] {
  const by = actorOf(hold.endedBy);
  return [
    hold.resource,
    hold.type,
    describeOwner(hold),
    timestamp(hold.grantTime),
    between(hold.createTime, hold.grantTime),
    between(hold.grantTime, hold.endTime ?? new Date()),
    hold.endTime ? describeEnd(hold.endReason) + (by ? ` by ${by}` : "") : "still held",
    hold.leaseId,
  ];
}

export async function usage(options: Options): Promise<void> {
  const request = { ...filtersOf(options), pageSize: 1000 };
  const sums: Usage[] = [];
  await withPaddock(options, async ({ leasing }) => {
    for await (const page of pages(leasing.listUsage, request)) sums.push(...page.usage);
  });
  const json = sums.map((sum) => Usage.toJSON(sum));
  const times = ["TOTAL HOLD", "MEAN HOLD", "LONGEST HOLD", "MEAN WAIT", "LONGEST WAIT"];
  print(options.output, json, () =>
    table(["TYPE", "OWNER", "HOLDS", ...times], sums.map(usageRow), "No usage."),
  );
}

function usageRow(sum: Usage): Cell[] {
  const mean = (total: Duration | undefined) => total && roughly(durationToMs(total) / sum.holds);
  return [
    sum.type,
    sum.owner,
    sum.holds,
    describeDuration(sum.totalHold),
    mean(sum.totalHold),
    describeDuration(sum.longestHold),
    mean(sum.totalWait),
    describeDuration(sum.longestWait),
  ];
}

function filtersOf({ type, owner, since, until }: Options) {
  return { type, owner, startTime: since, endTime: until };
}

function between(start: Date | undefined, end: Date | undefined): string | undefined {
  return start && end && roughly(end.getTime() - start.getTime());
}

import type { Freshness } from "@paddock/api/capacity";
import { type CapacityClient, pages } from "@paddock/client";
import { PAGE_SIZE } from "@paddock/client/calls";
import { UsageError } from "@paddock/runtime/errors";
import { plural, timestamp } from "@paddock/words";
import { withPaddock } from "../shared/connect.ts";
import { note } from "../shared/output.ts";
import type { SourceOptions } from "./options.ts";

/** The read-only calls, which a server and a dump answer alike. */
export type Source = Pick<
  CapacityClient,
  | "listPools"
  | "getPool"
  | "getSizing"
  | "getAllocatable"
  | "getStranded"
  | "listNodes"
  | "getNode"
  | "listPods"
  | "fit"
  | "simulateDrain"
  | "listMachineTypes"
  | "listReservations"
  | "getReservationUsage"
  | "listProblems"
>;

const MOST_PROBLEMS_NOTED = 5;

/** `report` prints an answer and returns its freshness, so that any doubt about it comes last. */
export async function withSource(
  options: SourceOptions,
  report: (source: Source) => Promise<Freshness | undefined>,
): Promise<void> {
  const run = async (source: Source): Promise<void> => noteDoubts(source, await report(source));
  if (options.from) {
    const { openDump } = await import("./dump.ts");
    return run(await openDump(options.from, options));
  }
  if (options.config ?? options.at) {
    throw new UsageError("--config and --at go with --from: a server has its own pools and clock");
  }
  return withPaddock(options, ({ capacity }) => run(capacity));
}

/** A list's first page, with the items of all its pages under `key`. */
export async function wholeList<
  Request extends { pageSize?: number; pageToken?: string },
  Key extends string,
  Page extends { nextPageToken: string } & Record<Key, unknown[]>,
>(
  list: (request?: Request) => Promise<Page>,
  request: NoInfer<Request>,
  key: Key,
  limit = Infinity,
): Promise<Page> {
  const pageSize = Math.min(limit, PAGE_SIZE);
  const whole = await list({ ...request, pageSize });
  const items: unknown[] = whole[key];
  if (whole.nextPageToken !== "" && items.length < limit) {
    for await (const page of pages(list, {
      ...request,
      pageSize,
      pageToken: whole.nextPageToken,
    })) {
      if (items.push(...page[key]) >= limit) break;
    }
  }
  items.splice(limit);
  return { ...whole, nextPageToken: "" };
}

async function noteDoubts(source: Source, freshness: Freshness | undefined): Promise<void> {
  const { stale, staleTime, message, problemCount = 0 } = freshness ?? {};
  if (stale) {
    const since = staleTime ? ` since ${timestamp(staleTime)}` : "";
    note(
      `warning: this may be out of date, and nothing scales: the view is stale${since}: ${message}`,
    );
  }
  if (problemCount === 0) return;
  const { problems } = await source.listProblems({ pageSize: MOST_PROBLEMS_NOTED });
  for (const { kind, name, message } of problems) {
    const effect =
      kind === "File" ? "the last good pools file is in use" : `${kind} ${name} is not counted`;
    note(`warning: ${effect}: ${message}`);
  }
  const more = problemCount - problems.length;
  if (more > 0)
    note(`warning: and ${plural(more, "other")}: \`paddock capacity problems\` lists them`);
}

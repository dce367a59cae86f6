import { type Freshness, Pool, type Sizing } from "@paddock/api/capacity";
import { likelyWord, quote } from "@paddock/documents";
import { UsageError } from "@paddock/runtime/errors";
import { plural } from "@paddock/words";
import { describeAdvice, describeNodes, describeSize, usesOf } from "@paddock/words/capacity";
import type { Command } from "commander";
import type { OutputFormat } from "../shared/options.ts";
import { print, printable, table } from "../shared/output.ts";
import { sections, USE_HEADER, useRow } from "./describe.ts";
import { LEGEND } from "./figures.ts";
import type { ReadOptions } from "./options.ts";
import { type Source, wholeList, withSource } from "./source.ts";

const MOST_QUEUED_COUNTED = 1000;

export function overview(options: ReadOptions, command: Command): Promise<void> {
  const [word] = command.args;
  if (word === undefined)
    return withSource(options, (source) => printPools(source, options.output));
  const names = command.commands.map((each) => each.name());
  const likely = likelyWord(word, names);
  const hint = likely ? `did you mean ${quote(likely)}?` : `the commands are ${names.join(", ")}`;
  throw new UsageError(`unknown command ${quote(word)}: ${hint}`);
}

export async function printPools(
  source: Source,
  output: OutputFormat,
): Promise<Freshness | undefined> {
  const { pools, freshness } = await wholeList(
    source.listPools,
    { view: "POOL_VIEW_FULL" },
    "pools",
  );
  const text = output === "table" ? await describePools(source, pools) : "";
  print(
    output,
    pools.map((pool) => Pool.toJSON(pool)),
    () => text,
  );
  return freshness;
}

async function describePools(source: Source, pools: readonly Pool[]): Promise<string> {
  if (pools.length === 0) return "No pools: the cluster has no nodes, and none is defined.";
  const [queued, ...sizings] = await Promise.all([
    source.listPods({
      classes: ["POD_CLASS_QUEUED_OLD", "POD_CLASS_QUEUED_YOUNG"],
      pageSize: MOST_QUEUED_COUNTED,
    }),
    ...pools.map(({ name }) => source.getSizing({ pool: name })),
  ]);
  const uses = pools.map(({ status }) => usesOf(status?.total, status?.active?.free));
  const anyUnavailable = uses.flat().some(({ unavailable }) => unavailable > 0n);
  const columns = USE_HEADER.length - (anyUnavailable ? 0 : 1);

  // One table for all, cut up afterwards, so that the columns line up from pool to pool.
  const rows = uses.flat().map((use) => useRow(use).slice(0, columns));
  const [header = "", ...lines] = table(USE_HEADER.slice(0, columns), rows)
    .split("\n")
    .map((line) => `  ${line}`);
  const blocks = pools.map((pool, at) =>
    [headingOf(pool, sizings[at]?.sizing), ...lines.splice(0, uses[at]?.length)].join("\n"),
  );
  const waiting = `${queued.nextPageToken ? "More than " : ""}${plural(queued.pods.length, "pod")}`;
  return sections(
    (rows.length > 0 ? `${header}\n` : "") + sections(...blocks),
    anyUnavailable && LEGEND,
    queued.pods.length > 0 &&
      `${waiting} waiting for a node: \`paddock capacity pods --class queued\``,
  );
}

function headingOf(pool: Pool, sizing: Sizing | undefined): string {
  const size = describeSize(pool);
  const facts = [
    describeNodes(pool.status),
    size && `size ${size}`,
    sizing && describeAdvice(sizing),
    sizing?.blocker?.reason === "TARGET_FAILED" && sizing.blocker.message,
  ];
  return printable(`${pool.name}: ${facts.filter(Boolean).join("; ")}`);
}

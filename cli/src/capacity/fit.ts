import { FitResponse, NodeFit } from "@paddock/api/capacity";
import { UsageError } from "@paddock/runtime/errors";
import { exactly, plural } from "@paddock/words";
import { print, printable, table } from "../shared/output.ts";
import { describeUnmodelled, sections, topOfTable } from "./describe.ts";
import type { Pairs, ReadOptions } from "./options.ts";
import { wholeList, withSource } from "./source.ts";
import { podRequesting, readWorkload } from "./workload.ts";

interface Options extends ReadOptions {
  readonly filename?: string;
  readonly workload?: string;
  readonly requests?: Pairs;
  readonly tolerate?: readonly string[];
  readonly pool?: string;
  readonly namespace?: string;
  readonly excludePreemptibles?: boolean;
  readonly all?: boolean;
  readonly check?: boolean;
}

export async function fit(options: Options): Promise<void> {
  const { pool, namespace, excludePreemptibles } = options;
  const manifestJson = JSON.stringify(await manifestOf(options));
  await withSource(options, async (source) => {
    const found = await wholeList(
      source.fit,
      { manifestJson, pool, namespace, excludePreemptibles },
      "nodes",
    );
    print(options.output, toJson(found), () => describeFit(found, options));
    if (options.check && found.fits < Math.max(1, found.replicas)) process.exitCode = 1;
    return found.freshness;
  });
}

async function manifestOf({
  filename,
  workload,
  requests,
  tolerate,
  from,
}: Options): Promise<unknown> {
  if (requests) return podRequesting(requests, tolerate);
  if (filename === undefined) {
    throw new UsageError("say what to fit: -f FILE, or --requests cpu=2,memory=4Gi");
  }
  if (filename === "-" && from?.includes("-")) {
    throw new UsageError("-f and --from cannot both read standard input");
  }
  return readWorkload(filename, workload);
}

/** Proto-JSON leaves out a zero, and that is the count that a script most needs to see. */
function toJson(found: FitResponse): object {
  return {
    fits: found.fits,
    ...(FitResponse.toJSON({ ...found, nodes: [] }) as object),
    nodes: found.nodes.map((node) => ({
      node: node.node,
      fits: node.fits,
      ...(NodeFit.toJSON(node) as object),
    })),
  };
}

function describeFit(found: FitResponse, options: Options): string {
  const { fits, replicas, nodes, limits } = found;
  const what = options.requests ? "such a pod" : found.workload;
  const where = options.pool === undefined ? "" : ` in the pool ${options.pool}`;
  const used = nodes.filter((node) => node.fits > 0).length;
  const copies = fits === 1 ? `1 copy of ${what} fits` : `${fits} copies of ${what} fit`;
  const lines = [
    fits === 0
      ? `No copy of ${what} fits${where}.`
      : `${copies}${where}, on ${used} of ${plural(nodes.length, "node")}.`,
    `Each requests ${exactly(found.requests) || "nothing but a pod slot"}.`,
  ];
  if (replicas > 1) {
    lines.push(
      fits >= replicas
        ? `That is room for all ${replicas} replicas.`
        : `That is ${replicas - fits} short of its ${replicas} replicas.`,
    );
  }
  const rows = nodes
    .toSorted((a, b) => b.fits - a.fits)
    .map((node) => [node.node, node.pool, node.fits, node.obstacle?.message]);
  return sections(
    lines.map(printable).join("\n"),
    nodes.length === 0 && "There are no nodes to try.",
    nodes.length > limits.length &&
      table(
        ["NODES", "WHY NO MORE"],
        limits.map((limit) => [limit.nodes, limit.message]),
      ),
    topOfTable(["NODE", "POOL", "FITS", "WHY NO MORE"], rows, options.all),
    describeUnmodelled(found.unmodelled),
  );
}

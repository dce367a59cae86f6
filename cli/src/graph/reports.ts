import { ObjectSet, Run, SetObject, type Vertex } from "@paddock/api/graph";
import { type GraphClient, pages } from "@paddock/client";
import { collect, PAGE_SIZE, unlessMissing } from "@paddock/client/calls";
import { OperatorError } from "@paddock/runtime/errors";
import { timestamp } from "@paddock/words";
import { describeCounts, durationOf, inWords } from "@paddock/words/graph";
import { withPaddock } from "../shared/connect.ts";
import type { OutputFormat, OutputOptions, ServerOptions } from "../shared/options.ts";
import { type Cell, fields, print, printable, table } from "../shared/output.ts";
import { conclude, follow, printResult } from "./follow.ts";
import { nameOf } from "./request.ts";

type Options = OutputOptions & ServerOptions & { name?: string };

export function list(options: Options & { runs?: boolean; limit?: number }): Promise<void> {
  const { output, name, limit = Infinity } = options;
  const pageSize = Math.min(limit, PAGE_SIZE);
  return withPaddock(options, async ({ graph }) => {
    if (options.runs) {
      const runs = await collect(
        pages(graph.listRuns, { name, pageSize }),
        (page) => page.runs,
        limit,
      );
      print(
        output,
        runs.map((run) => Run.toJSON(run)),
        () => runTable(runs),
      );
    } else {
      const sets = await collect(pages(graph.listSets, { pageSize }), (page) => page.sets, limit);
      print(
        output,
        sets.map((set) => ObjectSet.toJSON(set)),
        () => setTable(sets),
      );
    }
  });
}

export function get(
  argument: string | undefined,
  options: Options & { watch?: boolean; objects?: boolean },
): Promise<void> {
  const name = nameOf(argument, options);
  const { output } = options;
  return withPaddock(options, async ({ graph }) => {
    if (options.objects) return printInventory(graph, name, output);
    const run = await findRun(graph, name);
    if (options.watch) return conclude(output, await follow(graph, run));
    const all = pages(graph.listVertices, { runId: run.id, pageSize: PAGE_SIZE });
    // A set outlives the vertices of its last run.
    const vertices = (await unlessMissing(collect(all, (page) => page.vertices))) ?? [];
    printResult(output, { run, vertices }, () => describeRun(run, vertices));
  });
}

/** The run with this id, or else the latest with this name. */
export async function findRun(graph: GraphClient, name: string): Promise<Run> {
  const run =
    (await unlessMissing(graph.getRun({ id: name })))?.run ??
    (await unlessMissing(graph.listRuns({ name, pageSize: 1 })))?.runs[0] ??
    (await unlessMissing(graph.getSet({ name })))?.set?.lastRun;
  if (run) return run;
  const problem = `there is no set or run ${JSON.stringify(name)}`;
  throw new OperatorError(printable(`${problem}: \`paddock graph list\` lists the sets`));
}

export function runTable(runs: readonly Run[]): string {
  const rows = runs.map((run): Cell[] => [
    run.id,
    run.name,
    inWords(run.kind),
    inWords(run.state),
    timestamp(run.createTime),
    durationOf(run),
    describeCounts(run.progress),
  ]);
  return table(["ID", "NAME", "KIND", "STATE", "CREATED", "TOOK", "OBJECTS"], rows, "No runs.");
}

function setTable(sets: readonly ObjectSet[]): string {
  const rows = sets.map(({ name, objects, lastRun: run }): Cell[] => [
    name,
    objects,
    run && `${inWords(run.kind)} ${inWords(run.state)}`,
    timestamp(run?.startTime),
    run?.id,
  ]);
  return table(["NAME", "OBJECTS", "LAST RUN", "STARTED", "RUN ID"], rows, "No sets.");
}

async function printInventory(graph: GraphClient, name: string, output: OutputFormat) {
  const all = pages(graph.listSetObjects, { name, pageSize: PAGE_SIZE });
  const objects = await collect(all, (page) => page.objects);
  const rows = objects.map(({ object, uid, leaving }): Cell[] => [
    object?.apiVersion,
    object?.kind,
    object?.namespace,
    object?.name,
    uid,
    leaving ? "to be pruned" : undefined,
  ]);
  print(
    output,
    objects.map((object) => SetObject.toJSON(object)),
    () => table(["API VERSION", "KIND", "NAMESPACE", "NAME", "UID", "NOTE"], rows, "No objects."),
  );
}

function describeRun(run: Run, vertices: readonly Vertex[]): string {
  const head = fields({
    Run: run.id,
    Name: run.name,
    Kind: inWords(run.kind),
    State: inWords(run.state),
    Caller: run.caller?.name,
    "Run as": run.options?.runAs?.name,
    Owners: run.options?.owners.join(", "),
    "Cancelled by": run.cancelledBy?.name,
    "Waiting for": run.blocker?.message,
    Failure: run.failure && [run.failure.vertex, run.failure.message].filter(Boolean).join(": "),
    Objects: describeCounts(run.progress),
    Created: timestamp(run.createTime),
    Took: durationOf(run),
    Resumes: run.resumes || undefined,
    Warnings: run.warnings.join("; "),
  });
  const rows = vertices.map(({ id, action, state, outcome, failure, blocker, note }): Cell[] => [
    id,
    inWords(action),
    inWords(state),
    inWords(outcome),
    failure?.message ?? blocker?.message ?? note,
  ]);
  if (rows.length === 0) return head;
  return `${head}\n\n${table(["OBJECT", "ACTION", "STATE", "OUTCOME", "DETAILS"], rows)}`;
}

import { Run } from "@paddock/api/graph";
import type { GraphClient } from "@paddock/client";
import { OperatorError } from "@paddock/runtime/errors";
import { withPaddock } from "../shared/connect.ts";
import { interruptible } from "../shared/interrupt.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { note, print, printable } from "../shared/output.ts";
import { conclude, follow } from "./follow.ts";
import { refuseUnaskedMove } from "./moves.ts";
import { findRun, runTable } from "./reports.ts";
import {
  nameOf,
  PATIENTLY,
  readSet,
  type RunFlags,
  type SetFlags,
  toRunOptions,
} from "./request.ts";

type Options = OutputOptions & ServerOptions;

export async function apply(options: Options & SetFlags): Promise<void> {
  const { bundle, request } = await readSet(options);
  await seeThrough(options, async (graph) => {
    await refuseUnaskedMove(graph, options, bundle);
    return graph.applySet(request, PATIENTLY);
  });
}

export async function deleteSet(
  argument: string | undefined,
  options: Options & RunFlags & { name?: string; ignoreNotFound?: boolean },
): Promise<void> {
  const name = nameOf(argument, options);
  const request = { name, options: toRunOptions(options), allowMissing: options.ignoreNotFound };
  await seeThrough(options, (graph) => graph.deleteSet(request));
}

export async function cancel(
  argument: string | undefined,
  options: Options & { name?: string },
): Promise<void> {
  const name = nameOf(argument, options);
  const runs = await withPaddock(options, async ({ graph }) => {
    const found = await findRun(graph, name);
    // Newest first, so that no queued run starts when the one before it is cancelled.
    const unfinished = { name, unfinished: true, pageSize: 1000 };
    const targets = found.id === name ? [found] : (await graph.listRuns(unfinished)).runs;
    const cancelled: Run[] = [];
    for (const { id } of targets) cancelled.push(runIn(await graph.cancelRun({ id })));
    return cancelled;
  });
  print(
    options.output,
    runs.map((run) => Run.toJSON(run)),
    () => (runs.length > 0 ? runTable(runs) : printable(`${name} has no unfinished run.`)),
  );
}

/** Starts a run and follows it. An interruption cancels it, as it would stop kubectl. */
function seeThrough(
  options: Options,
  start: (graph: GraphClient) => Promise<{ run: Run | undefined }>,
): Promise<void> {
  return withPaddock(options, async ({ graph }) => {
    const run = runIn(await start(graph));
    await interruptible(async (signal) => {
      try {
        conclude(options.output, await follow(graph, run, signal));
      } catch (error) {
        if (signal.aborted) await giveUp(graph, run);
        throw error;
      }
    });
  });
}

async function giveUp(graph: GraphClient, { id }: Run): Promise<void> {
  try {
    await graph.cancelRun({ id }, { attemptTimeoutMs: 2000 });
    note(`Cancelled run ${id}. What it has written stays.`);
  } catch {
    note(`Run ${id} could not be cancelled, and will go on: try \`paddock graph cancel ${id}\`.`);
  }
}

function runIn({ run }: { run: Run | undefined }): Run {
  if (!run) throw new OperatorError("the server's answer holds no run");
  return run;
}

import { type MaintenanceClient, RolloutError, type RolloutStatus } from "@paddock/client";
import { formatDuration } from "@paddock/runtime/duration";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import { plural } from "@paddock/words";
import { describeProgress } from "@paddock/words/maintenance";
import { childEnvironment, connectionFlags } from "../context/target.ts";
import { shellWord } from "../dev/shell.ts";
import { interruptible } from "../shared/interrupt.ts";
import { note, printable } from "../shared/output.ts";
import { defaultOwner } from "../shared/owner.ts";
import { runFor } from "./exec.ts";
import type { FollowFlags, Options } from "./options.ts";
import { RolloutView } from "./progress.ts";

const MOST_NAMED = 5;

export function wantsToFollow({ wait, exec, execTimeout }: FollowFlags): boolean {
  if (execTimeout !== undefined && exec === undefined) {
    throw new UsageError("--exec-timeout needs --exec");
  }
  return wait === true || exec !== undefined;
}

/** Follows a request until its nodes are drained or, with `--exec`, done. It never cancels it. */
export async function follow(
  maintenance: MaintenanceClient,
  id: string,
  options: Options & FollowFlags,
): Promise<void> {
  await interruptible(async (signal) => {
    try {
      conclude(await seeThrough(maintenance, id, options, signal), options);
    } catch (error) {
      if (error instanceof RolloutError) {
        adviseOnFailure(error, options);
        throw new OperatorError(printable(`${error.message}: ${describeProgress(error.request)}`));
      }
      if (signal.aborted) {
        note("Interrupted. The request stays, and so do its drained nodes.");
        note(`  Take it up again:  ${commandLine("attach", id, options, execFlags(options))}`);
        note(`  Or give it up:     ${commandLine("cancel", id, options)}`);
      }
      throw error;
    }
  });
}

async function seeThrough(
  maintenance: MaintenanceClient,
  id: string,
  options: Options & FollowFlags,
  signal: AbortSignal,
): Promise<RolloutStatus> {
  const { exec: command, execTimeout: timeoutMs, output } = options;
  const worker = command && `${defaultOwner()}:${process.pid}`;
  const { request } = await maintenance.getRequest({ id }, { signal });
  const runsItself = Boolean(request?.work?.runObjects);
  if (runsItself && command !== undefined) {
    throw new UsageError(`request ${id} runs its own bundle, so it takes no --exec`);
  }
  const view = new RolloutView(process, output, worker);
  const following = {
    signal,
    // The request is stored, and goes on when the server is back.
    retryForMs: Infinity,
    onProgress: view.update.bind(view),
    onRetry: () => view.outage(),
  };
  try {
    if (runsItself) return await maintenance.untilDone(id, following);
    if (command === undefined) return await maintenance.untilDrained(id, following);
    const env = { ...childEnvironment(options, "maintenance", process.env), PADDOCK_REQUEST: id };
    const work = (node: string, stop: AbortSignal) =>
      runFor({ command, node, env, timeoutMs, onLine: view.relay.bind(view, node) }, stop);
    return await maintenance.workOn(id, work, { ...following, worker });
  } finally {
    view.close();
  }
}

function conclude({ request, holds }: RolloutStatus, options: Options): void {
  const drained = holds.filter(({ phase }) => phase === "HOLD_PHASE_DRAINED");
  if (drained.length === 0) return note(`Finished with ${plural(holds.length, "node")}.`);
  const names = drained.length > MOST_NAMED ? "NODE..." : drained.map(({ node }) => node).join(" ");
  const whose = request.owner === defaultOwner() ? "" : ` --request ${request.id}`;
  note(`Drained. When your work is over: ${commandLine("complete", names + whose, options)}`);
}

function adviseOnFailure({ request, holds }: RolloutStatus, options: Options & FollowFlags): void {
  const { id, pause } = request;
  if (!pause) return;
  const kept = holds
    .filter(({ phase }) => phase === "HOLD_PHASE_QUARANTINED")
    .map(({ node }) => node);
  const named =
    kept.slice(0, MOST_NAMED).join(", ") + (kept.length > MOST_NAMED ? " and more" : "");
  if (kept.length > 0) note(`Kept out of service: ${named}.`);
  const goOn = holds.some(({ failure }) => failure) ? "Try again:" : "Go on:    ";
  note(
    `  ${goOn}         ${commandLine("resume", id, options, execFlags(options))}${options.exec ? "" : " --wait"}`,
  );
  if (kept.length > 0) {
    note(`  Repaired by hand:  ${commandLine("complete", `${kept[0]} --request ${id}`, options)}`);
  }
  note(`  Return every node: ${commandLine("cancel", id, options)}`);
}

/** A command that can be pasted, and connects as this one did. */
function commandLine(verb: string, target: string, options: Options, flags: string[] = []): string {
  return [`paddock maintenance ${verb} ${target}`, ...connectionFlags(options), ...flags].join(" ");
}

function execFlags({ exec, execTimeout }: FollowFlags): string[] {
  if (!exec) return [];
  // A command of several lines could not be shown as it is.
  const command = `--exec ${exec === printable(exec) ? shellWord(exec) : "COMMAND"}`;
  return execTimeout ? [command, `--exec-timeout ${formatDuration(execTimeout)}`] : [command];
}

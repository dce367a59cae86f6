import { createHash } from "node:crypto";
import type { Context } from "@opentelemetry/api";
import { type Blocker, type Caller, durationFromMs } from "@paddock/api/common";
import { type FollowOptions, type GraphClient, PaddockError, RunError } from "@paddock/client";
import { unavailable } from "@paddock/links";
import { backoffMs, sleep, systemClock } from "@paddock/runtime";
import { RESERVED_SET_PREFIX } from "@paddock/runtime/names";
import type { BundleManifest } from "./fill.ts";

const LONGEST_SET_NAME = 100;
const DIGEST_LENGTH = 12;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

/** Where a bundle's objects are kept track of, and who writes them. */
export interface BundleRun {
  readonly set: string;
  readonly runAs: Caller;
  /** For each object's write, and again for its readiness. */
  readonly timeoutMs: number;
}

export interface RunWatch {
  /** Stops waiting. The run goes on, and a later run of the same set waits for it. */
  readonly signal: AbortSignal;
  readonly context: Context;
  /** Hears what the work waits for, each time that changes: the graph service, or its run. */
  readonly onBlocker: (blocker: Blocker) => void;
}

/** A set's name for one job on one subject. A long one keeps its start, and stays distinct. */
export function setNameOf(job: string, subject: string): string {
  const name = `${RESERVED_SET_PREFIX}${job}-${subject}`;
  if (name.length <= LONGEST_SET_NAME) return name;
  const digest = createHash("sha256").update(name).digest("hex").slice(0, DIGEST_LENGTH);
  return `${name.slice(0, LONGEST_SET_NAME - DIGEST_LENGTH - 1).replace(/[.-]+$/, "")}-${digest}`;
}

/**
 * Applies filled manifests and waits until they are ready, which for a Job means complete. Applying
 * them again waits for the same objects. It outlasts any outage, and rejects if the run fails.
 */
export async function applyBundle(
  graph: GraphClient,
  run: BundleRun & {
    readonly manifests: readonly BundleManifest[];
    readonly namespace?: string | undefined;
  },
  watch: RunWatch,
): Promise<void> {
  const { set: name, manifests, namespace } = run;
  const request = { name, manifests, namespace, options: optionsOf(run) };
  await seeThrough((options) => graph.apply(request, options), watch);
}

/** Deletes whatever a set holds, if there is such a set, and waits until that has gone. */
export async function deleteBundle(
  graph: GraphClient,
  run: BundleRun,
  watch: RunWatch,
): Promise<void> {
  const request = { name: run.set, allowMissing: true, options: optionsOf(run) };
  await seeThrough((options) => graph.delete(request, options), watch);
}

function optionsOf({ runAs, timeoutMs }: BundleRun) {
  return { runAs, timeout: durationFromMs(timeoutMs) };
}

/** Sends the run again for as long as what stops it is no fault of the bundle's. */
async function seeThrough(
  send: (options: FollowOptions) => Promise<unknown>,
  { signal, context, onBlocker }: RunWatch,
): Promise<void> {
  let last: string | undefined;
  const tell = (blocker: Blocker): void => {
    const news = `${blocker.reason} ${blocker.ref}`;
    if (last !== news) onBlocker(blocker);
    last = news;
  };
  const options: FollowOptions = {
    signal,
    context,
    retryForMs: Infinity,
    onRetry: (error) => tell(unavailable("graph", error)),
    onProgress: ({ id, name }) =>
      tell({
        reason: "RUN_UNDER_WAY",
        message: `waiting for the graph run of ${name}`,
        ref: `run/${id}`,
      }),
  };
  for (let failures = 1; ; failures++) {
    try {
      await send(options);
      return;
    } catch (error) {
      if (!mayPass(error)) throw error;
      tell(unavailable("graph", error));
      await sleep(systemClock, backoffMs(failures, FIRST_PAUSE_MS, LONGEST_PAUSE_MS), signal);
      signal.throwIfAborted();
    }
  }
}

function mayPass(error: unknown): boolean {
  if (error instanceof RunError) return error.run.failure?.reason === "RESTORED";
  if (!(error instanceof PaddockError) || error.reason === "RUN_AS_DENIED") return false;
  // A restore loses the runs that are newer than its backup.
  if (error.reason === "RUN_NOT_FOUND" || error.reason === "QUEUE_FULL") return true;
  return error.code === "UNAUTHENTICATED" || error.code === "PERMISSION_DENIED";
}

import { createHash } from "node:crypto";
import type { Context } from "@opentelemetry/api";
import { type Blocker, type Caller, durationFromMs } from "@paddock/api/common";
import type { FollowOptions, GraphClient } from "@paddock/client";
import { unavailable } from "@paddock/links";
import type { BundleManifest } from "./fill.ts";

const LONGEST_SET_NAME = 100;
const DIGEST_LENGTH = 12;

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
  const name = `${job}-${subject}`;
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
  await graph.apply({ name, manifests, namespace, options: optionsOf(run) }, following(watch));
}

/** Deletes whatever a set holds, if there is such a set, and waits until that has gone. */
export async function deleteBundle(
  graph: GraphClient,
  run: BundleRun,
  watch: RunWatch,
): Promise<void> {
  await graph.delete(
    { name: run.set, allowMissing: true, options: optionsOf(run) },
    following(watch),
  );
}

function optionsOf({ runAs, timeoutMs }: BundleRun) {
  return { runAs, timeout: durationFromMs(timeoutMs) };
}

function following({ signal, context, onBlocker }: RunWatch): FollowOptions {
  let last: string | undefined;
  const tell = (blocker: Blocker): void => {
    if (last !== blocker.ref) onBlocker(blocker);
    last = blocker.ref;
  };
  return {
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
}

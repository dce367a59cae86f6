import { durationFromMs } from "@paddock/api/common";
import {
  Hold,
  type MaintenanceRequest,
  RequestMaintenanceResponse,
} from "@paddock/api/maintenance";
import { PaddockError } from "@paddock/client";
import { UsageError } from "@paddock/runtime/errors";
import { describePace, describeProgress } from "@paddock/words/maintenance";
import { withPaddock } from "../shared/connect.ts";
import { note, noteSome, print, printable } from "../shared/output.ts";
import { defaultOwner } from "../shared/owner.ts";
import { findRequest, printRequest, requestIn } from "./calls.ts";
import { describeBlocker, word } from "./describe.ts";
import { follow, wantsToFollow } from "./follow.ts";
import type { FollowFlags, Options, RequestFlags, WorkFlags } from "./options.ts";
import { describeOverlaps } from "./overlap.ts";
import { readWork } from "./work.ts";

const MOST_OVERLAPS = 3;
const FAILURE_ACTIONS = { keep: "FAILURE_ACTION_KEEP", return: "FAILURE_ACTION_RETURN" } as const;
const TIMEOUT_ACTIONS = {
  fail: "TIMEOUT_ACTION_FAIL",
  force: "TIMEOUT_ACTION_FORCE",
  wait: "TIMEOUT_ACTION_WAIT",
} as const;

const duration = (ms: number | undefined) => (ms === undefined ? undefined : durationFromMs(ms));

export async function request(
  nodes: string[],
  options: Options & RequestFlags & FollowFlags & WorkFlags,
): Promise<void> {
  if (nodes.length === 0 && options.selector === undefined) {
    throw new UsageError("name some nodes, or choose them by label, as in: -l rack=r12");
  }
  const following = wantsToFollow(options);
  const work = await readWork(options);
  await withPaddock(options, async ({ maintenance }) => {
    const reply = await maintenance.requestMaintenance({
      ...termsOf(options),
      nodes,
      work,
      reuse: following,
    });
    const made = requestIn(reply);
    // The request is made by now, so a failure of this advice must not hide its id.
    const warnOfOverlaps = async () =>
      noteSome(
        await describeOverlaps(maintenance, made, reply.nodes).catch(() => []),
        MOST_OVERLAPS,
      );
    if (options.dryRun) {
      note(
        reply.reused
          ? `It would take up request ${made.id}.`
          : `It would ask for ${describePace(made)}.`,
      );
      print(options.output, RequestMaintenanceResponse.toJSON(reply), () => reply.nodes.join("\n"));
    } else if (following) {
      if (reply.reused) note(`Taking up request ${made.id} again: ${describeProgress(made)}.`);
      else note(`Request ${made.id}: ${describePace(made)}.`);
      await warnOfOverlaps();
      await follow(maintenance, made.id, options);
    } else {
      printRequest(options.output, made, made.id);
      if (options.output !== "table") return;
      adviseOn(made);
      await warnOfOverlaps();
    }
  });
}

function termsOf(flags: RequestFlags) {
  const { selector, reason, needsApproval, maxUnavailable, canary, growth, maxFailures } = flags;
  return {
    selector,
    reason,
    needsApproval,
    owner: flags.owner ?? defaultOwner(),
    validateOnly: flags.dryRun,
    rollout: {
      maxUnavailable,
      canary,
      growth,
      maxFailures,
      soak: duration(flags.soak),
      onFailure: flags.onFailure && FAILURE_ACTIONS[flags.onFailure],
    },
    drain: {
      skipPreflight: flags.skipPreflight,
      waitForPods: flags.waitForPods,
      timeout: duration(flags.drainTimeout),
      onTimeout: flags.onTimeout && TIMEOUT_ACTIONS[flags.onTimeout],
      gracePeriod: duration(flags.gracePeriod),
      allowPending: flags.allowPending,
      revokeAfter: duration(flags.revokeAfter),
    },
  };
}

function adviseOn(made: MaintenanceRequest): void {
  const blocker = describeBlocker(made);
  note(`Asked for ${describePace(made)}.`);
  if (blocker) note(`It waits: ${blocker}.`);
  note(`  Follow it:       paddock maintenance attach ${made.id}`);
  if (!made.work?.runObjects) note("  Return a node:   paddock maintenance complete NODE");
}

export async function attach(idOrNode: string, options: Options & FollowFlags): Promise<void> {
  wantsToFollow(options);
  await withPaddock(options, async ({ maintenance }) => {
    const found = await findRequest(maintenance, idOrNode);
    note(`Request ${found.id} (${found.reason}): ${describeProgress(found)}.`);
    await follow(maintenance, found.id, options);
  });
}

export async function complete(
  nodes: string[],
  options: Options & { request?: string; owner?: string; failed?: string },
): Promise<void> {
  const { request: id, owner = defaultOwner(), failed: failure } = options;
  const { holds } = await withPaddock(options, ({ maintenance }) =>
    maintenance.completeNodes({ nodes, request: id, owner, failure }).catch((error: unknown) => {
      if (!(error instanceof PaddockError) || error.reason !== "AMBIGUOUS_REQUEST") throw error;
      throw new UsageError(printable(`${error.message}, with --request ID`));
    }),
  );
  const line = (hold: Hold) => printable(`${hold.node} ${outcomeOf(hold)}`);
  print(
    options.output,
    holds.map((hold) => Hold.toJSON(hold)),
    () => holds.map(line).join("\n"),
  );
}

function outcomeOf({ failure, phase }: Hold): string {
  if (failure) return `failed, and is ${word(phase)}`;
  return phase === "HOLD_PHASE_VERIFYING" ? "completed, and is being verified" : "completed";
}

import { setTimeout as delay } from "node:timers/promises";
import { durationFromMs } from "@paddock/api/common";
import { RolloutError, type RolloutFollowOptions } from "@paddock/client";
import { isKubeError } from "@paddock/kube";
import fc from "fast-check";
import { between, percentOfTimes } from "../chance.ts";
import { despiteOutage, NODE, STATE_LABEL } from "../observer.ts";
import { type Actor, blockerRecorder, refusal, type Stage } from "./actor.ts";

const picks = (most: number) => fc.array(between(0, 999), { minLength: 1, maxLength: most });

interface Request {
  readonly picks: readonly number[];
  readonly maxUnavailable: number;
  readonly revokeAfterMs: number | undefined;
  readonly course: "work" | "fail" | "cancel" | "bundles";
  /** How long the work on a node takes, or the request lasts until it is cancelled. */
  readonly workMs: number;
}

export const requester: Actor<Request> = {
  name: "request",
  copies: 2,
  plans: fc.record({
    picks: picks(3),
    maxUnavailable: between(1, 3),
    revokeAfterMs: fc.oneof({ weight: 2, arbitrary: fc.constant(undefined) }, between(100, 800)),
    course: fc.constantFrom("work", "work", "work", "bundles", "bundles", "fail", "cancel"),
    workMs: between(0, 1000),
  }),

  async perform(plan, op, stage) {
    const { maintenance } = stage.fleet.paddock;
    // A node that fails keeps its slot, for which the request's next node could wait for ever.
    const nodes = stage.observer.pickNodes(
      plan.course === "fail" ? plan.picks.slice(0, 1) : plan.picks,
    );
    const { revokeAfterMs } = plan;
    if (revokeAfterMs) stage.record({ type: "deadline", op, nodes });
    let id: string;
    try {
      const { request } = await maintenance.requestMaintenance({
        nodes,
        owner: op,
        reason: op,
        drain: { revokeAfter: revokeAfterMs ? durationFromMs(revokeAfterMs) : undefined },
        rollout: { maxUnavailable: `${plan.maxUnavailable}`, maxFailures: nodes.length },
        work: plan.course === "bundles" ? BUNDLES : undefined,
      });
      id = request!.id;
      stage.record({ type: "requested", op, request: id });
    } catch (error) {
      // Its pool has just shrunk, or grown.
      return refusal(error, "NODE_NOT_FOUND");
    }

    const hear = blockerRecorder(op, stage);
    const options: RolloutFollowOptions = {
      onProgress: (_, holds) => holds.forEach(({ blocker }) => hear(blocker)),
    };
    await steer(id, plan, op, stage, options);
    const { request, holds } = await maintenance.follow(id, options);
    const excused = ["NODE_DELETED", ...(plan.course === "fail" ? ["WORK_FAILED"] : [])];
    for (const { node, failure } of holds) {
      if (failure && !excused.includes(failure.reason)) {
        throw new Error(`${node} failed with ${failure.reason}: ${failure.message}`);
      }
    }
    return request.state.replace("REQUEST_STATE_", "").toLowerCase();
  },
};

function note(step: string) {
  const metadata = { name: `${step}-\${paddock.id}-\${paddock.name}`, labels: { soak: "note" } };
  return [{ json: JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata }) }];
}

const BUNDLES = { run: note("run"), verify: note("verify"), namespace: "default" };

/** Does the requester's part, after which the request must end by itself. */
async function steer(
  id: string,
  { course, workMs }: Request,
  op: string,
  { fleet, record }: Stage,
  options: RolloutFollowOptions,
): Promise<void> {
  const { maintenance } = fleet.paddock;
  async function work(node: string): Promise<void> {
    record({ type: "drained", op, node });
    await delay(workMs);
    if (course === "fail") throw new Error("as planned");
  }

  if (course === "bundles") return;
  if (course === "cancel") await delay(workMs);
  else {
    try {
      await maintenance.workOn(id, work, options);
      return;
    } catch (error) {
      if (!(error instanceof RolloutError)) throw error;
    }
  }
  await maintenance
    .cancelRequest({ id })
    .catch((error: unknown) => refusal(error, "REQUEST_ENDED"));
}

/** Hands nodes to the profile, and plays the agent that flashes them. */
export const flasher: Actor<{ picks: readonly number[]; workMs: number; rests: boolean }> = {
  name: "profile",
  copies: 1,
  plans: fc.record({ picks: picks(2), workMs: between(0, 1000), rests: percentOfTimes(30) }),

  async perform({ picks, workMs, rests }, op, { fleet, observer, record, signal }) {
    const label = (name: string, labels: object) =>
      despiteOutage(
        () => fleet.kube.patch({ ...NODE, name }, { metadata: { labels } }),
        signal,
      ).catch((error: unknown) => {
        if (!isKubeError(error) || error.status !== 404) throw error;
      });

    /** Resolves with false if the node is shrunk away first. */
    async function untilLabelled(name: string, key: string, value: string): Promise<boolean> {
      for (let node = observer.node(name); node; node = observer.node(name)) {
        if (node.metadata.labels?.[key] === value) return true;
        await delay(50, undefined, { signal });
      }
      return false;
    }

    async function flash(node: string): Promise<boolean> {
      await label(node, { "cloud.sap/maintenance-profile": "firmware", outdated: "yes" });
      if (!(await untilLabelled(node, "flash", "now"))) return false;
      record({ type: "drained", op, node });
      await delay(workMs);
      await label(node, { outdated: null });
      return untilLabelled(node, STATE_LABEL, "operational");
    }

    const flashed = await Promise.all(observer.pickNodes(picks).map(flash));
    // Or the budgets would never be empty.
    if (rests) await delay(2000);
    return flashed.includes(true) ? "flashed" : "nodes gone";
  },
};

import type { Cause } from "@paddock/runtime/cause";
import { Memory } from "@paddock/store/memory";
import { RequestBook, type RequestChange } from "../book.ts";
import { markDrained, markReturned, passTime, startDrain } from "../holds.ts";
import { isRefused } from "../refusals.ts";
import { type Hold, type Phase, type Request, stateOf } from "../request.ts";
import { type Submission, submit } from "../submit.ts";
import { complete } from "../work.ts";

export const by = (name: string): Cause => ({ caller: { name, groups: [] }, trace: {} });

type Terms = Partial<Omit<Submission, "rollout" | "nodes">> &
  Partial<Omit<Submission["rollout"], "maxUnavailable">> & { readonly max?: number | string };

/** Requests in memory, with the test in the part of the cluster and of the clock. */
export class Desk {
  readonly memory = new Memory();
  readonly book = new RequestBook(this.memory);
  readonly changes: RequestChange[] = [];
  nowMs = 0;

  nextNumber(): number {
    return this.changes.length + 1;
  }

  emit(change: RequestChange): void {
    this.changes.push(change);
  }

  /** Each letter of `nodes` is a node. */
  ask(nodes: string | readonly string[], terms: Terms = {}): ReturnType<typeof submit> {
    const {
      max = 1,
      canary = 0,
      growth = 2,
      soakMs = 0,
      maxFailures = 1,
      onFailure = "keep",
      ...rest
    } = terms;
    const maxUnavailable = typeof max === "number" ? { count: max } : { percent: parseInt(max) };
    return submit(this, {
      ...by("ann"),
      id: "r",
      owner: "ann",
      reason: "firmware",
      selector: "",
      fingerprint: "f",
      nodes: Array.from(nodes),
      drain: { preflight: true, timeoutMs: 1000, onTimeout: "fail" },
      rollout: { maxUnavailable, canary, growth, soakMs, maxFailures, onFailure },
      needsApproval: false,
      ...rest,
    });
  }

  request(id = "r"): Request {
    return this.book.requests.get(id) ?? this.#archived(id).request;
  }

  state(id = "r"): string {
    return stateOf(this.request(id));
  }

  holds(id = "r"): readonly Hold[] {
    return this.book.requests.get(id) ? this.book.holdsOf(id) : this.#archived(id).holds;
  }

  /** The nodes in each phase, such as `{ drained: "ab", queued: "c" }`. */
  phases(id = "r"): Partial<Record<Phase, string>> {
    const phases: Partial<Record<Phase, string>> = {};
    for (const { phase, node } of this.holds(id)) phases[phase] = (phases[phase] ?? "") + node;
    return phases;
  }

  verbs(): string[] {
    return this.changes.flatMap((change) => (change.kind === "request" ? change.verb : []));
  }

  /** Returns, admits and drains all that may go, as a cluster with nothing in the way would. */
  run(): void {
    for (let before = -1; before !== this.changes.length;) {
      before = this.changes.length;
      for (const hold of Array.from(this.book.holds.values())) {
        markReturned(this, hold);
        if (!hold.blocker) startDrain(this, hold);
        markDrained(this, hold);
      }
    }
  }

  finish(nodes: string, failure?: string, request = "r"): void {
    const report = {
      ...by("ann"),
      nodes: Array.from(nodes),
      by: { request },
      failure,
      manages: true,
    };
    const outcome = complete(this, report);
    if (isRefused(outcome)) throw new Error(outcome.message);
    this.run();
  }

  advance(ms: number): void {
    this.nowMs += ms;
    passTime(this);
    this.run();
  }

  #archived(id: string): Extract<RequestChange, { kind: "archive" }> {
    for (const change of this.changes) {
      if (change.kind === "archive" && change.request.id === id) return change;
    }
    throw new Error(`there is no request ${id}`);
  }
}

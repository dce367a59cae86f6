import type * as Api from "@paddock/api/maintenance";
import type { Explanation, NodeStatus, TransitionReport } from "../domain/explanation.ts";
import type { RequestBook } from "../domain/requests/book.ts";
import { holdBlocker } from "../domain/requests/rollout.ts";
import { NODE_STATES } from "./enums.ts";
import { slotMessage } from "./fleet.ts";
import { holdMessage, timeOf } from "./requests.ts";

export function nodeMessage(book: RequestBook, status: NodeStatus): Api.Node {
  const { node, state, ready, cordoned, cordonedFor, slot, corruption = "" } = status;
  const holds = status.holds.map((hold) => holdMessage(hold, holdBlocker(book, hold)));
  const blockers = holds.flatMap(({ blocker }) => blocker ?? []);
  const drainBlocker = slot?.drain?.blocker;
  if (drainBlocker && blockers.length === 0) blockers.push(drainBlocker);
  return {
    name: node,
    state: NODE_STATES[state],
    ready,
    cordoned,
    cordonOwned: cordoned && cordonedFor.length > 0,
    slot: slot && slotMessage(slot),
    profiles: status.profiles.map((profile) => ({
      name: profile.name,
      state: NODE_STATES[profile.state],
      transitionTime: timeOf(profile.sinceMs),
      transitions: [],
    })),
    holds,
    blockers: [...blockers],
    problem: corruption,
  };
}

/** Adds what the node's checks found. */
export function explained(node: Api.Node, { profiles, blockers }: Explanation): Api.Node {
  const transitionsOf = (profile: string) =>
    profiles.find(({ name }) => name === profile)?.transitions.map(transitionMessage) ?? [];
  return {
    ...node,
    profiles: node.profiles.map((each) => ({ ...each, transitions: transitionsOf(each.name) })),
    blockers: [...blockers],
  };
}

function transitionMessage({ target, passed, chain }: TransitionReport): Api.TransitionResult {
  return {
    next: NODE_STATES[target],
    expression: chain.chain.expression,
    passed,
    checks: chain.results.map(({ check, verdict }) => ({
      name: check.name,
      type: check.type,
      passed: verdict.passed,
      message: verdict.reason,
      errored: verdict.error ?? false,
    })),
  };
}

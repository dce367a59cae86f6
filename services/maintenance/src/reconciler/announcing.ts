// What a stored pass tells the world: upstream's Kubernetes events, messages, metrics and logs.
import { LOG_DETAILS_LABEL } from "../domain/keys.ts";
import type { NodeView } from "../domain/node.ts";
import type { Plan } from "../domain/plan.ts";
import type { Subject } from "../domain/template/types.ts";
import type { Shift } from "./shift.ts";

const ACTION = "ChangeMaintenanceState";

export function announce(shift: Shift, node: NodeView, plan: Plan): void {
  const { courier, counters, fleet, log } = shift.parts;
  const notes = shift.notesOn(node.name);
  if (node.labels[LOG_DETAILS_LABEL] === "true") logDetails(shift, node, plan);
  announceErrors(shift, node, plan);

  for (const { name: profile, state, next } of plan.reports) {
    if (next === state) continue;
    log.info({ node: node.name, profile, from: state, to: next }, "a node changed state");
    const note = `The node is now in the ${next} state caused by profile ${profile}`;
    courier.record({ node, reason: "ChangedMaintenanceState", action: ACTION, note });
  }
  for (const { notifier, subject, dueness } of plan.intents.messages) {
    if (!dueness.due) continue;
    const failed = (problem: string, tries: number): void => {
      const cause = "At least one notification plugin failed";
      announceFailure(shift, node, subject, { cause, problem, repeated: tries > 1 });
    };
    courier.send({ notifier, subject, failed });
  }
  for (const profile of plan.intents.entered) {
    const workloads = notes.workloads ?? fleet.workloadsOn(node.name);
    Promise.resolve(counters.shuffled(profile, workloads)).catch((error: unknown) =>
      log.warn({ err: error, node: node.name }, "cannot count shuffled pods"),
    );
  }
  if (plan.intents.entered.length > 0 || plan.release) notes.workloads = undefined;
}

/** A failure that is `repeated` is counted, but not told again. */
export function announceFailure(
  { parts: { counters, courier, log } }: Shift,
  node: NodeView,
  { profile, state }: Pick<Subject, "profile" | "state">,
  { cause, problem, repeated }: { cause: string; problem: string; repeated: boolean },
): void {
  counters.transitionFailed(profile);
  if (repeated) return;
  log.warn({ node: node.name, profile, state }, `${cause}: ${problem}`);
  const note = `${cause} for profile ${profile}: Will stay in ${state} state`;
  courier.record({ node, reason: "ChangeMaintenanceStateFailed", action: ACTION, note });
}

/** Upstream's words for a trigger chain that has failed. */
export function chainFailure({ state }: Pick<Subject, "state">, entering: boolean): string {
  return entering ? `Failed to enter state ${state}` : "At least one trigger plugin failed";
}

function announceErrors(shift: Shift, node: NodeView, { reports }: Plan): void {
  if (reports.length === 0) return;
  const notes = shift.notesOn(node.name);
  const failed = reports.filter(({ error }) => error !== undefined);
  const errors = failed.map(({ name, state }) => `${name} ${state}`).join();
  for (const { name: profile, state, error: problem = "" } of failed) {
    const failure = { cause: "At least one check plugin failed", problem };
    announceFailure(
      shift,
      node,
      { profile, state },
      { repeated: errors === notes.errors, ...failure },
    );
  }
  notes.errors = errors;
}

function logDetails({ parts: { log } }: Shift, { name: node }: NodeView, plan: Plan): void {
  for (const { name: profile, transitions } of plan.reports) {
    for (const { check, verdict } of transitions.flatMap(({ chain }) => chain.results)) {
      log.info({ node, profile, check: check.name, passed: verdict.passed }, verdict.reason);
    }
  }
  for (const { notifier, subject, dueness } of plan.intents.messages) {
    const { due, reason } = dueness;
    log.info({ node, profile: subject.profile, notifier: notifier.name, due }, reason);
  }
}

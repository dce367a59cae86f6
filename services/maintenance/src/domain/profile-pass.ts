// One profile's turn on a node: enter, notify, check, trigger. It edits a draft and notes the rest.
import type { Blocker } from "@paddock/runtime/cause";
import { type Admission, profileBlocker } from "./admission.ts";
import { type ProfileRecord, stampAt } from "./annotation.ts";
import { checkBlockers } from "./blockers.ts";
import { type ChainResult, evaluateChain } from "./checks/chain.ts";
import { type CheckContext, NO_FACTS } from "./checks/types.ts";
import type { Profile, State, Transition } from "./config.ts";
import type { Draft } from "./draft.ts";
import type { ProfileReport, TransitionReport } from "./explanation.ts";
import { CLEARING } from "./gates/clearance.ts";
import { profileRef, takesOut } from "./holding.ts";
import { furthestState, type NodeView } from "./node.ts";
import { stampDue } from "./notifying.ts";
import type { Intents, Knowledge } from "./plan.ts";
import { isEntering, type Pause, pauseId, pauseOf } from "./progress.ts";
import { profileHolder } from "./slots.ts";
import { applyEdit, cordons } from "./triggers/edit.ts";
import type { Trigger } from "./triggers/types.ts";
import { FleetForChecks, type World } from "./world.ts";

/** What the profiles of one node share during a pass. */
export interface NodePass {
  readonly world: World;
  readonly node: NodeView;
  readonly profiles: readonly Profile[];
  readonly knowledge: Knowledge;
  readonly draft: Draft;
  readonly intents: Intents;
}

export class ProfilePass {
  readonly #pass: NodePass;
  readonly #profile: Profile;
  readonly #record: ProfileRecord;
  readonly #transitions: TransitionReport[] = [];
  #blockers: Blocker[] = [];
  #error: string | undefined;

  constructor(pass: NodePass, profile: Profile, record: ProfileRecord) {
    this.#pass = pass;
    this.#profile = profile;
    this.#record = record;
  }

  run(): ProfileReport {
    const { name } = this.#profile;
    const pause = pauseOf(this.#pass.draft, this.#profile);
    if (pause?.transition) {
      this.#notify(false);
      this.#move(pause.transition, pause);
    } else if (!isEntering(this.#record)) {
      this.#notify(false);
      this.#choose();
    } else if (this.#enter(pause)) {
      this.#choose();
    }
    const state = this.#record.current;
    return {
      name,
      state,
      next: this.#pass.draft.profiles.get(name)?.current ?? state,
      error: this.#error,
      transitions: this.#transitions,
      blockers: this.#blockers,
    };
  }

  /** Returns whether the chain has run to its end. */
  #enter(pause: Pause | undefined): boolean {
    const { world, node, draft, intents } = this.#pass;
    const { name, states } = this.#profile;
    const { transition, current } = this.#record;
    const { enter } = states[current];
    const needsSlot = !pause && cordons(enter) && !profileHolder(world.ledger, node.name, name);
    if (needsSlot && !this.#admit(undefined, this.#context())) return false;
    const ended = this.#runChain(enter, undefined, pause);
    this.#notify(!pause);
    if (!ended) {
      this.#withdraw(pause);
      return false;
    }
    draft.setRecord(name, { transition, current, previous: current });
    if (current === "in-maintenance") intents.entered.push(name);
    return true;
  }

  #choose(): void {
    const { intents, knowledge } = this.#pass;
    const profile = this.#profile;
    const { current } = this.#record;
    const context = this.#context();
    const checked = profile.states[current].transitions.map(
      (transition) => [transition, evaluateChain(transition.check, context)] as const,
    );
    const errors = checked.flatMap(([, { error }]) => error ?? []);
    if (errors.length > 0) this.#error = [...new Set(errors)].join("; ");
    let chosen: Transition | undefined;
    for (const [transition, chain] of checked) {
      // A transition that only awaits its claims' answers must not lose to a later one.
      const undecided = this.#error !== undefined || this.#blockers.includes(CLEARING);
      const open = chosen === undefined && !undecided;
      const passed = chain.passed && (!open || this.#allows(transition, context));
      this.#transitions.push({ target: transition.next, passed, chain });
      this.#blockers.push(...checkBlockers(profile.name, chain));
      if (!open || !passed) continue;
      chosen = transition;
      if (takesTurn(chain) && !knowledge.refused.has(profile.name)) {
        intents.turns.push({ profile: profile.name, chain });
      }
    }
    if (!chosen || chosen.next === current) return;
    this.#blockers = [];
    this.#move(chosen, undefined);
  }

  /** Whether a transition whose checks have passed may go ahead. */
  #allows(transition: Transition, context: CheckContext): boolean {
    const rival = transition.next === "in-maintenance" && this.#profileInMaintenance();
    if (rival) {
      const message = `profile ${rival} has the node in maintenance, and only one may at a time`;
      return this.#block({ reason: "OTHER_PROFILE", message, ref: profileRef(rival) });
    }
    if (takesOut(this.#profile, context.state, transition)) return this.#admit(transition, context);
    const refusal = this.#pass.knowledge.refused.get(this.#profile.name);
    const staggered = transition.check.checks.some(({ type }) => type === "stagger");
    return refusal && staggered ? this.#block(refusal) : true;
  }

  #admit(transition: Transition | undefined, context: CheckContext): boolean {
    const { world, node, knowledge, intents } = this.#pass;
    const admission: Admission = { profile: this.#profile, check: transition?.check, context };
    const blocker =
      profileBlocker(world, node, admission) ?? knowledge.refused.get(this.#profile.name);
    if (blocker) return this.#block(blocker);
    intents.admissions.push(admission);
    return true;
  }

  /** One that was there as the pass began, has got there since, or is on its way. */
  #profileInMaintenance(): string | undefined {
    const { node, draft, profiles } = this.#pass;
    return profiles.find(
      (profile) =>
        node.profiles.get(profile.name)?.current === "in-maintenance" ||
        draft.profiles.get(profile.name)?.current === "in-maintenance" ||
        pauseOf(draft, profile)?.transition?.next === "in-maintenance",
    )?.name;
  }

  /** Once its chain has begun, a move is not checked again: its own edits may have undone a check. */
  #move(transition: Transition, pause: Pause | undefined): void {
    const { current } = this.#record;
    const index = this.#profile.states[current].transitions.indexOf(transition);
    if (!this.#runChain(transition.trigger, index, pause)) return;
    this.#pass.draft.setRecord(this.#profile.name, {
      transition: stampAt(this.#pass.world.nowMs),
      current: transition.next,
      previous: current,
    });
  }

  /**
   * While `enter` is paused, a node may still be called back: by a transition that has come to pass
   * since, and not by the passing of time. One that did more than that could act on undrained pods.
   */
  #withdraw(pause: Pause | undefined): void {
    const { draft } = this.#pass;
    const { name, states } = this.#profile;
    const { current, transition } = this.#record;
    const progress = draft.progress.get(name);
    if (!progress) return;
    const context = this.#context(transition.ms);
    const exits: number[] = [];
    for (const [index, exit] of states[current].transitions.entries()) {
      if (!this.#onlyReturns(current, exit)) continue;
      const { passed, error } = evaluateChain(exit.check, context);
      if (!passed && error === undefined) exits.push(index);
      if (!passed || !pause?.progress.exits?.includes(index)) continue;
      this.#blockers = [];
      draft.setRecord(name, { transition, current, previous: current });
      return this.#move(exit, undefined);
    }
    if (progress === pause?.progress) return;
    draft.setProgress(name, { ...progress, exits: pause?.progress.exits ?? exits });
  }

  #onlyReturns(from: State, exit: Transition): boolean {
    if (exit.next === from || takesOut(this.#profile, from, exit)) return false;
    const chain = [...exit.trigger, ...this.#profile.states[exit.next].enter];
    return chain.some(({ action }) => action.kind === "uncordon");
  }

  /** Returns whether it has run to its end, and not paused. */
  #runChain(chain: readonly Trigger[], transition: number | undefined, pause?: Pause): boolean {
    const { draft, knowledge, world } = this.#pass;
    const { name } = this.#profile;
    if (pause && !knowledge.finished.has(pauseId(name, pause.progress))) {
      return this.#waitFor(pause.trigger);
    }
    for (const [step, trigger] of chain.entries()) {
      const { action } = trigger;
      if (pause && step <= pause.progress.step) continue;
      if (action.kind === "cordon") draft.cordon(profileRef(name));
      else if (action.kind === "uncordon") this.#uncordon();
      else if (action.kind !== "drain" && action.kind !== "patch") applyEdit(draft, action);
      else {
        const since = this.#record.transition.text;
        const startedAtMs = world.nowMs;
        draft.setProgress(name, { since, transition, step, trigger: trigger.name, startedAtMs });
        return this.#waitFor(trigger);
      }
    }
    draft.setProgress(name, undefined);
    return true;
  }

  #waitFor({ name, action }: Trigger): false {
    const { world, node, draft } = this.#pass;
    const ref = `trigger/${name}`;
    const message = `profile ${this.#profile.name} waits for trigger ${name}`;
    if (action.kind !== "drain") {
      const { obstacle } = world.ledger.records.get(node.name) ?? {};
      return this.#block(obstacle?.ref === ref ? obstacle : { reason: "TRIGGER", message, ref });
    }
    draft.cordon(profileRef(this.#profile.name));
    const { drain } = world.ledger.slots.get(node.name) ?? {};
    return this.#block(drain?.blocker ?? { reason: "DRAINING", message, ref });
  }

  /** It also lifts what other profiles have left behind, but nothing that is still in use. */
  #uncordon(): void {
    const { world, node, draft, profiles } = this.#pass;
    for (const profile of profiles) {
      const { name } = profile;
      const inUse =
        profileHolder(world.ledger, node.name, name) ??
        this.#pass.intents.admissions.find((admission) => admission.profile === profile);
      if (profile === this.#profile || !inUse) draft.uncordon(profileRef(name));
    }
  }

  #notify(firstPass: boolean): void {
    const { world, draft, profiles, intents } = this.#pass;
    const record = this.#record;
    if (this.#profile.states[record.current].notify.length === 0) return;
    const subject = this.#context();
    const at = { record, firstPass, nowMs: world.nowMs };
    for (const { notifier, dueness } of stampDue(draft, profiles, this.#profile, at)) {
      intents.messages.push({ notifier, dueness, subject });
    }
  }

  #context(nowMs = this.#pass.world.nowMs): CheckContext {
    const { world, node, draft, knowledge } = this.#pass;
    const { name } = this.#profile;
    return {
      node: draft.snapshot,
      profile: name,
      state: this.#record.current,
      transitionMs: this.#record.transition.ms,
      inMaintenance: furthestState(node.profiles.values()) === "in-maintenance",
      nowMs,
      fleet: new FleetForChecks(world, node),
      facts: knowledge.facts?.get(name) ?? NO_FACTS,
    };
  }

  #block(blocker: Blocker): false {
    this.#blockers.push(blocker);
    return false;
  }
}

function takesTurn({ results }: ChainResult): boolean {
  return results.some(({ check }) => check.type === "stagger");
}

// A pass over one node, decided in full before anything is written.
import type { Blocker } from "@paddock/runtime/cause";
import type { Admission } from "./admission.ts";
import { stampAt } from "./annotation.ts";
import { type ChainResult, needsFacts } from "./checks/chain.ts";
import type { CheckChain, Facts } from "./checks/types.ts";
import { mayReturn } from "./chores/steps.ts";
import type { Profile } from "./config.ts";
import { Draft, type NodePatch } from "./draft.ts";
import type { ProfileReport } from "./explanation.ts";
import { holderFor } from "./holding.ts";
import { furthestState, type NodeView, profileNames, profilesOf } from "./node.ts";
import { type Considered, pruneStamps } from "./notifying.ts";
import { ProfilePass } from "./profile-pass.ts";
import { pauseOf } from "./progress.ts";
import type { Holder } from "./rows.ts";
import type { Release } from "./slots.ts";
import type { Subject } from "./template/types.ts";
import { tidy } from "./tidying.ts";
import type { World } from "./world.ts";

/** What had to be found out from outside. */
export interface Knowledge {
  /** By profile. Undefined while they are being fetched: no profile runs until then. */
  readonly facts: ReadonlyMap<string, Facts> | undefined;
  /** The drains and patches that are done, by `pauseId`. */
  readonly finished: ReadonlySet<string>;
  /** By profile: why it got no slot or turn, though the rules that a pass can see allowed it. */
  readonly refused: ReadonlyMap<string, Blocker>;
}

export interface Message extends Considered {
  readonly subject: Subject;
}

/** What the profiles ask for, beside their edits to the Node. */
export interface Intents {
  /** Before the Node is written: slots, and `stagger` Leases. */
  readonly admissions: Admission[];
  readonly turns: { readonly profile: string; readonly chain: ChainResult }[];
  /** After it: those of these that are due. */
  readonly messages: Message[];
  /** The profiles that have finished entering `in-maintenance`. */
  readonly entered: string[];
}

export interface Plan {
  readonly patch: NodePatch | undefined;
  readonly intents: Intents;
  /** If there is one, there is a patch too. */
  readonly release: Release | undefined;
  readonly reports: readonly ProfileReport[];
}

export function planNode(world: World, node: NodeView, knowledge: Knowledge): Plan {
  const profiles = profilesOf(node, world.config);
  const managed = world.config !== undefined && node.corruption === undefined;
  let intents = noIntents();
  if (!managed && !world.ledger.slots.get(node.name)) {
    return { patch: undefined, intents, release: undefined, reports: [] };
  }

  // What tidying does stands even if a check fails, or a broken check would strand the node.
  let draft = new Draft(node);
  const dropped = tidy(world, node, managed ? profiles : undefined, draft);
  let reports: ProfileReport[] = [];
  let publishes = dropped;
  if (managed && knowledge.facts) {
    const pass = { world, node, profiles, knowledge, draft: new Draft(node, draft), intents };
    attach(pass.draft, node, profiles, world.nowMs);
    reports = profiles.flatMap((profile) => {
      const record = pass.draft.profiles.get(profile.name);
      return record ? new ProfilePass(pass, profile, record).run() : [];
    });
    if (reports.every(({ error }) => error === undefined)) {
      draft = pass.draft;
      publishes = true;
    } else {
      intents = noIntents();
      reports = reports.map((report) => ({ ...report, next: report.state }));
    }
  }
  if (publishes) draft.publish(profiles);

  const undecided = managed ? !knowledge.facts && !dropped : node.maintained || node.unschedulable;
  const release = releaseOf(world, node, draft, undecided ? undefined : profiles);
  return { patch: release ? draft.forcedPatch() : draft.patch(), intents, release, reports };
}

export interface Inquiry {
  readonly subject: Subject;
  readonly chains: readonly CheckChain[];
}

/** The chains that the next pass will evaluate, and that need something fetched first. */
export function inquiriesOf({ config, nowMs }: World, node: NodeView): Inquiry[] {
  return profilesOf(node, config).flatMap((profile) => {
    const state = node.profiles.get(profile.name)?.current ?? "operational";
    const chains = profile.states[state].transitions.map(({ check }) => check).filter(needsFacts);
    if (chains.length === 0 || pauseOf(node, profile)?.transition) return [];
    return { subject: subjectOf(node, profile.name, nowMs), chains };
  });
}

export function subjectOf(node: NodeView, profile: string, nowMs: number): Subject {
  const record = node.profiles.get(profile);
  return {
    node,
    profile,
    state: record?.current ?? "operational",
    transitionMs: record?.transition.ms ?? nowMs,
    inMaintenance: furthestState(node.profiles.values()) === "in-maintenance",
  };
}

function noIntents(): Intents {
  return { admissions: [], turns: [], messages: [], entered: [] };
}

/** Gives the annotation a record for each of the label's profiles, and for no other. */
function attach(draft: Draft, node: NodeView, profiles: readonly Profile[], nowMs: number): void {
  const names = profileNames(node);
  for (const name of draft.profiles.keys()) {
    if (!names.includes(name)) draft.setRecord(name, undefined);
  }
  for (const { name } of profiles) {
    if (draft.profiles.has(name)) continue;
    const transition = stampAt(nowMs);
    draft.setRecord(name, { transition, current: "operational", previous: "operational" });
  }
  pruneStamps(draft, profiles);
}

/** Without `profiles`, nothing can be told of them, and they keep what they have. */
function releaseOf(
  { ledger }: World,
  node: NodeView,
  draft: Draft,
  profiles: readonly Profile[] | undefined,
): Release | undefined {
  const slot = ledger.slots.get(node.name);
  if (!slot) return undefined;
  const leaving: Holder[] = [];
  const uncounted: Holder[] = [];
  for (const holder of slot.holders) {
    if (holder.kind === "request") {
      if (mayReturn(ledger, { request: holder.name, node: node.name })) leaving.push(holder);
    } else if (profiles) {
      const profile = profiles.find(({ name }) => name === holder.name);
      const wanted = profile && holderFor(draft, profile, true);
      if (!wanted) leaving.push(holder);
      else if (holder.counted && !wanted.counted) uncounted.push(holder);
    }
  }
  return leaving.length + uncounted.length > 0 ? { leaving, uncounted } : undefined;
}

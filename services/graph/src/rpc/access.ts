// What a call's permissions come to.
import { type Call, isAnonymous, isLocal, type Permission, serviceOf } from "@paddock/runtime";
import { type Caller, PADDOCK } from "@paddock/runtime/cause";
import type { Inventory, ObjectSet } from "../domain/inventory.ts";
import {
  isReserved,
  mayRead,
  nameTaken,
  notYourRun,
  ownsSet,
  type Standing,
} from "../domain/ownership.ts";
import { refuse, setNotFound } from "../domain/refusals.ts";
import type { Blocker, Run } from "../domain/run.ts";
import type { GraphStore } from "../store/graph-store.ts";
import { accepted } from "./calls.ts";

export const MANAGE: Permission = { resource: "runs", verb: "manage" };
const DELEGATE: Permission = { resource: "runs", verb: "delegate" };

export async function standingOf({ caller, may }: Call): Promise<Standing> {
  return { caller, manages: await may(MANAGE) };
}

/** For a request to run or plan. It throws if the caller may not act as the one it names. */
export async function standingToRun(
  call: Call,
  name: string,
  runAs: Caller | undefined,
): Promise<Standing> {
  const { caller } = call;
  if (runAs) await call.require(DELEGATE);
  const delegates = isReserved(name) && (await call.may(DELEGATE));
  const problem = runAs && whyNotAs(caller, runAs);
  if (problem) {
    const message = `options.run_as: ${caller.name} cannot run as ${runAs.name}, since ${problem}`;
    accepted(refuse("RUN_AS_DENIED", message));
  }
  return { ...(await standingOf(call)), delegates };
}

function whyNotAs(caller: Caller, runAs: Caller): string | undefined {
  if (isAnonymous(caller)) return "it has given no credentials";
  if (runAs.name === PADDOCK.caller.name) return "that is nobody in the cluster";
  // Only a service in this process can know that its requester came over this process's loopback.
  const vouches = isLocal(caller) || serviceOf(caller) !== undefined;
  return isLocal(runAs) && !vouches ? "that would borrow the service's own account" : undefined;
}

/** Throws unless there is such a run, and the caller may read it. */
export async function readableRun(
  store: GraphStore,
  who: Standing,
  id: string,
): Promise<{ run: Run; blocker?: Blocker | undefined }> {
  const found = accepted(await store.findRun(id));
  return accepted(mayRead(who, found.run) ? found : notYourRun(id));
}

/** Throws unless there is such a set, and it is the caller's. */
export function ownSet(inventory: Inventory, who: Standing, name: string): ObjectSet {
  const set = accepted(inventory.sets.get(name) ?? setNotFound(name));
  return accepted(ownsSet(who, set) ? set : nameTaken(name));
}

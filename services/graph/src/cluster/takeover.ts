// Which conflicts are only with an object's past, and how their fields are taken without a race.
import { type Applied as Reply, isKubeError, type KubeError, type KubeObject } from "@paddock/kube";
import { annotation, dig, objectAt, textAt } from "@paddock/kube/json";
import { atVersionOf, parseObject } from "../domain/objects.ts";
import { fieldManager } from "../domain/run.ts";
import { isSecret, withoutStringData } from "../domain/secrets.ts";
import { conflictsOf } from "./failures.ts";

type Conflicts = KubeError["causes"];

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const CLIENT_SIDE = /^conflict with "kubectl-client-side-apply" using /;
/** Anything but an apply, such as a graph's write, has "using VERSION" after the name. */
const SET = /^conflict with "paddock\/[^"]+"$/;

export interface Contest {
  readonly manager: string;
  readonly json: string;
  /** The sets that have the object now. Without it, every set keeps its fields. */
  readonly holders?: ((live?: KubeObject) => Promise<readonly string[]>) | undefined;
  find(): Promise<KubeObject | undefined>;
  send(
    json: string,
    how: { force: boolean; dryRun?: boolean; fieldManager?: string },
  ): Promise<Reply>;
}

export function isWith(manager: string, { message }: Conflicts[number]): boolean {
  return message.startsWith(`conflict with "${manager}"`);
}

/** Undefined, with nothing written, if anyone still has a claim to one of the fields. */
export async function takeOver(contest: Contest, seen: Conflicts): Promise<Reply | undefined> {
  if (!(await areFormer(contest, seen))) return undefined;
  const live = await contest.find();
  if (!live) return undefined;
  // What was seen may be of an earlier version, so this one is judged afresh.
  const json = atVersionOf(live, contest.json);
  const conflicts = await conflictsAs(contest.manager, contest, json);
  if (!(await areFormer(contest, conflicts, live))) return undefined;
  const clientSide = conflicts.filter(({ message }) => CLIENT_SIDE.test(message));
  if (clientSide.length > 0) {
    // For this manager alone, the server waives the fields that are as kubectl last applied them.
    const standing = new Set((await conflictsAs("kubectl", contest, json)).map((c) => c.field));
    for (const field of setByStringData(live)) standing.delete(field);
    if (clientSide.some(({ field }) => standing.has(field))) return undefined;
  }
  return contest.send(json, { force: true });
}

async function areFormer(
  { manager, holders }: Contest,
  conflicts: Conflicts,
  live?: KubeObject,
): Promise<boolean> {
  const others = conflicts.filter((each) => !isWith(manager, each));
  const rest = others.filter(({ message }) => !CLIENT_SIDE.test(message));
  if (rest.length === 0) return true;
  if (!holders || !rest.every(({ message }) => SET.test(message))) return false;
  const sets = await holders(live);
  return !rest.some((each) => sets.some((set) => isWith(fieldManager(set), each)));
}

async function conflictsAs(manager: string, contest: Contest, json: string): Promise<Conflicts> {
  try {
    await contest.send(json, { force: false, dryRun: true, fieldManager: manager });
    return [];
  } catch (error) {
    // Validation follows the merge, and is for the write itself to meet.
    if (isKubeError(error, "Invalid")) return [];
    if (isKubeError(error) && conflictsOf(error).length > 0) return conflictsOf(error);
    throw error;
  }
}

/** The server does not connect a last-applied `stringData` with the `data` that it became. */
function setByStringData(live: KubeObject): string[] {
  if (!isSecret(live)) return [];
  const applied = withoutStringData(parseObject(annotation(live, LAST_APPLIED)) ?? {});
  return Object.keys(objectAt(applied, "data"))
    .filter((key) => textAt(applied, "data", key) === dig(live, "data", key))
    .map((key) => `.data.${key}`);
}

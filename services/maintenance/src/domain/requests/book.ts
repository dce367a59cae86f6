import type { Cause } from "@paddock/runtime/cause";
import { Groups, type Memory, SortedList, type Table } from "@paddock/store/memory";
import type { Bundles } from "../chores/chore.ts";
import { type Hold, type Phase, PHASES, type Request } from "./request.ts";

export type Progress = Readonly<Record<Phase, number>>;

/** `version` is the book's when the hold took its present form. */
interface Versioned {
  readonly version: number;
  readonly hold?: Hold;
}

const byIndex = (a: Hold, b: Hold): number => a.index - b.index;

/** The holds of one request, kept so that no decision has to walk them all. */
class Roster {
  readonly all = new SortedList<Hold>(byIndex);
  readonly queued = new SortedList<Hold>(byIndex);
  readonly waiting = new SortedList<Hold>(byIndex);
  readonly byVersion = new SortedList<Versioned>((a, b) => a.version - b.version);
  readonly progress = Object.fromEntries(PHASES.map((phase) => [phase, 0])) as Record<
    Phase,
    number
  >;
  readonly byWave = new Map<number, number>();
  /** Waiting, with nothing known to be in the way. */
  unblocked = 0;

  count(hold: Hold, change: 1 | -1): void {
    const verb = change > 0 ? "add" : "delete";
    this.all[verb](hold);
    if (hold.phase === "queued" || hold.phase === "waiting") this[hold.phase][verb](hold);
    this.progress[hold.phase] += change;
    if (hold.phase === "waiting" && !hold.blocker) this.unblocked += change;
    if (hold.wave) this.byWave.set(hold.wave, (this.byWave.get(hold.wave) ?? 0) + change);
  }
}

const NOBODY = new Roster();

const keyOf = (request: string, node: string): string => `${request}/${node}`;

/** The requests that have not ended, and their holds. */
export class RequestBook {
  readonly requests: Table<Request>;
  readonly holds: Table<Hold>;
  readonly bundles: Table<Bundles>;
  readonly #rosters = new Map<string, Roster>();
  readonly #byNode = new Groups<Hold>();
  readonly #assigned = new Set<Hold>();
  readonly #versions = new Map<Hold, number>();
  #version = 0;

  constructor(memory: Memory) {
    this.requests = memory.table("requests", ({ id }) => id);
    this.bundles = memory.table("bundles", ({ request }) => request);
    this.holds = memory.table<Hold>(
      "holds",
      ({ request, node }) => keyOf(request, node),
      (before, after) => {
        if (before) this.#forget(before);
        if (after) this.#learn(after);
      },
    );
  }

  get(request: string, node: string): Hold | undefined {
    return this.holds.get(keyOf(request, node));
  }

  /** In the request's order. */
  holdsOf(request: string): Hold[] {
    return [...this.#roster(request).all];
  }

  /** In the request's order, from the one after this index. */
  holdsAfter(request: string, index: number): Iterable<Hold> {
    const { all } = this.#roster(request);
    const first = all.first();
    return first ? all.after({ ...first, index }) : [];
  }

  /** In the request's order. Change none of them meanwhile. */
  holdsIn(request: string, phase: "queued" | "waiting"): Iterable<Hold> {
    return this.#roster(request)[phase];
  }

  /** Rises with each change to a hold. */
  get version(): number {
    return this.#version;
  }

  changedSince(request: string, version: number): Hold[] {
    return [...this.#roster(request).byVersion.after({ version })].flatMap(
      ({ hold }) => hold ?? [],
    );
  }

  /** Oldest request first. Those that have ended stay until their request has. */
  holdsOn(node: string): Hold[] {
    return [...this.#byNode.get(node)].toSorted(
      (a, b) => this.requestOf(a).number - this.requestOf(b).number,
    );
  }

  requestOf({ request: id }: Pick<Hold, "request">): Request {
    const request = this.requests.get(id);
    if (!request) throw new Error(`a hold has outlived request ${id}`);
    return request;
  }

  progress(request: string): Progress {
    return { ...this.#roster(request).progress };
  }

  nextQueued(request: string): Hold | undefined {
    return this.#roster(request).queued.first();
  }

  unblocked(request: string): number {
    return this.#roster(request).unblocked;
  }

  startedInWave({ id, wave }: Request): number {
    return this.#roster(id).byWave.get(wave.number) ?? 0;
  }

  /** The holds that name a worker, whether or not its time is up. */
  assigned(): Hold[] {
    return [...this.#assigned];
  }

  remove(request: string): void {
    for (const { node } of this.holdsOf(request)) this.holds.delete(keyOf(request, node));
    this.requests.delete(request);
    this.bundles.delete(request);
  }

  #roster(request: string): Roster {
    return this.#rosters.get(request) ?? NOBODY;
  }

  #learn(hold: Hold): void {
    const roster = this.#rosters.get(hold.request) ?? new Roster();
    this.#rosters.set(hold.request, roster);
    roster.count(hold, 1);
    this.#versions.set(hold, ++this.#version);
    roster.byVersion.add({ version: this.#version, hold });
    this.#byNode.add(hold.node, hold);
    if (hold.assignment) this.#assigned.add(hold);
  }

  #forget(hold: Hold): void {
    const roster = this.#roster(hold.request);
    roster.count(hold, -1);
    roster.byVersion.delete({ version: this.#versions.get(hold) ?? 0 });
    this.#versions.delete(hold);
    if (!roster.all.first()) this.#rosters.delete(hold.request);
    this.#byNode.delete(hold.node, hold);
    this.#assigned.delete(hold);
  }
}

export type RequestVerb =
  | "created"
  | "approved"
  | "paused"
  | "resumed"
  | "soaking"
  | "advanced"
  | "cancelling"
  | "succeeded"
  | "failed"
  | "cancelled";

/** News of a request or a hold, as the change left it. */
export type RequestChange = {
  readonly cause: Cause;
  readonly request: Request;
  readonly progress: Progress;
} & (
  | { readonly kind: "request"; readonly verb: RequestVerb }
  | { readonly kind: "hold"; readonly hold: Hold }
  /** Follows the last verb. The request and its holds have left the book. */
  | { readonly kind: "archive"; readonly holds: readonly Hold[] }
);

/** What a decision about requests may see and do. */
export interface RequestTransaction {
  readonly book: RequestBook;
  readonly nowMs: number;
  /** Greater than any number given before the last event. */
  nextNumber(): number;
  emit(change: RequestChange): void;
}

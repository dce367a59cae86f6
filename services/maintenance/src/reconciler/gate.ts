import type { Selector } from "@paddock/resources";
import { timeOrderedId } from "@paddock/runtime";
import type { Blocker } from "@paddock/runtime/cause";
import { dueAtMs, nextClearance, termsOf } from "../domain/gates/applying.ts";
import {
  CLEARING,
  clearanceBlocker,
  holdsLease,
  isCleared,
  isGated,
} from "../domain/gates/clearance.ts";
import { type Contender, noticeBlocker, turnBlocker } from "../domain/gates/turns.ts";
import type { NodeView } from "../domain/node.ts";
import { holderRef } from "../domain/rows.ts";
import { holderIn } from "../domain/slots.ts";
import type { World } from "../domain/world.ts";
import { preflight } from "./evicting.ts";
import type { Shift } from "./shift.ts";

/** How long a node that gave its claims back for nothing leaves the room to others. */
const REST_MS = 10_000;

const UNWATCHED_PAUSE_MS = 5000;

export interface Applicant extends Contender {
  readonly preflight: boolean;
  readonly waitForPods: Selector | undefined;
}

/**
 * All that has to be asked outside the store before a node takes its slot, for one pass. It waits for
 * no neighbour: `close` stores the intent, and each answer brings another pass.
 */
export class Gate {
  /** Whether the links kept anyone from a slot. */
  waits = false;
  readonly #shift: Shift;
  readonly #node: NodeView;
  readonly #leased: Blocker | undefined;
  readonly #applicants: Applicant[] = [];

  constructor(shift: Shift, node: NodeView) {
    this.#shift = shift;
    this.#node = node;
    this.#leased = shift.leased.blockerFor(node.name);
  }

  /** It is asked only when the budgets seem to have room. A node that has a slot is past it. */
  async ask(applicant: Applicant): Promise<Blocker | undefined> {
    const world = this.#shift.glimpse;
    if (world.ledger.slots.get(this.#node.name)) return this.#holder(world, applicant);
    if (!isGated(world) || this.#isClearedFor(world, applicant)) return this.#preflight(applicant);
    this.waits = true;
    const clearance = world.ledger.clearances.get(this.#node.name);
    const known = clearanceBlocker(world, clearance) ?? this.#leased;
    const wait = (clearance ? undefined : this.#resting()) ?? this.#turn(world, applicant);
    if (wait) return known ?? wait;
    // A holder's pods may well leave with their lease.
    const blocker = clearance || known ? undefined : await this.#preflight(applicant);
    if (blocker) return blocker;
    if (!holderIn(this.#applicants, applicant)) this.#applicants.push(applicant);
    return known ?? CLEARING;
  }

  /** For a refusal that taking the claims again would only repeat. */
  rest(blocker: Blocker): void {
    const { glimpse } = this.#shift;
    if (!glimpse.ledger.clearances.get(this.#node.name)) return;
    this.#shift.notesOn(this.#node.name).rest = { blocker, untilMs: glimpse.nowMs + REST_MS };
  }

  /** Gives back the claims that nobody has asked for. Unless the profiles `ran`, theirs stay. */
  async close(ran: boolean): Promise<void> {
    const shift = this.#shift;
    const { glimpse } = shift;
    const { name: node } = this.#node;
    const before = glimpse.ledger.clearances.get(node);
    if (!before && !isGated(glimpse)) return;
    if (!ran && before?.applicants.some(({ kind }) => kind === "profile")) return;
    const next = (world: World, applicants: readonly Applicant[]) =>
      nextClearance(world, {
        node,
        applicants,
        leased: this.#leased !== undefined,
        newName: () => timeOrderedId(world.nowMs),
      });

    const after = next(glimpse, this.#applicants);
    if (after === before) {
      const atMs = after && !glimpse.ledger.slots.get(node) ? dueAtMs(after) : undefined;
      if (atMs !== undefined) shift.wake(node, atMs - glimpse.nowMs);
      return;
    }
    if (!after && before?.short && before.drain?.blocker) this.rest(before.drain.blocker);
    await shift.decide((tx, world) => {
      // Another node may have taken the turn since.
      const applicants = this.#applicants.filter((each) => !this.#turn(world, each));
      const clearance = next(world, applicants);
      if (clearance) tx.ledger.clearances.put(clearance);
      else tx.ledger.clearances.delete(node);
    });
    shift.wake(node);
  }

  /** A drain that was admitted whatever it strands is not good enough for one who minds. */
  #isClearedFor(world: World, applicant: Applicant): boolean {
    const { name } = this.#node;
    if (!isCleared(world, name)) return false;
    const lenient = world.links?.capacity && world.ledger.clearances.get(name)?.terms.allowPending;
    return !lenient || termsOf(world, [applicant]).allowPending;
  }

  /**
   * A slot that was adopted may be of a leased node. A request's drain waits for the lease itself,
   * but a profile's triggers could have the node rebooted.
   */
  #holder(world: World, { kind }: Applicant): Blocker | undefined {
    const { name } = this.#node;
    if (kind === "request" || holdsLease(world, name)) return undefined;
    return world.ledger.clearances.get(name)?.lease?.blocker ?? CLEARING;
  }

  #turn(world: World, applicant: Applicant): Blocker | undefined {
    const { name } = this.#node;
    const isRetry = this.#shift.notesOn(name).rest && !world.ledger.clearances.get(name);
    return (
      turnBlocker(world, this.#node, applicant, this.#leased !== undefined) ??
      (isRetry ? noticeBlocker(world) : undefined)
    );
  }

  #resting(): Blocker | undefined {
    const { rest } = this.#shift.notesOn(this.#node.name);
    const leftMs = (rest?.untilMs ?? 0) - this.#shift.parts.clock.now();
    if (leftMs <= 0) return undefined;
    this.#shift.wake(this.#node.name, leftMs);
    return rest?.blocker;
  }

  async #preflight(applicant: Applicant): Promise<Blocker | undefined> {
    if (!this.#shift.parts.cluster.following) {
      const { name } = this.#node;
      this.#shift.wake(name, UNWATCHED_PAUSE_MS);
      const message = "the watch on Nodes is broken, so budgets could miss a node that is down";
      return { reason: "CLUSTER_ERROR", message, ref: `node/${name}` };
    }
    if (!applicant.preflight) return undefined;
    const { waitForPods } = applicant;
    return preflight(this.#shift, this.#node.name, { holder: holderRef(applicant), waitForPods });
  }
}

import { Wakeup } from "@paddock/runtime";
import { DRAIN_RULES, LEASE_RULES, type LeaseClaim } from "../domain/gates/claims.ts";
import { type Clearance, isGated, pendingClearances } from "../domain/gates/clearance.ts";
import { rankOf } from "../domain/gates/turns.ts";
import { keepsTurn } from "../domain/room.ts";
import { Claims } from "./claims.ts";
import type { Shift } from "./shift.ts";
import type { WaitingLine } from "./waiting-line.ts";

/** Follows the clearances for one term: it has their claims put, and wakes whom they concern. */
export class Gatekeeper {
  readonly #shift: Shift;
  readonly #line: WaitingLine;
  readonly #claims: Pick<Claims<never>, "changed" | "run">[] = [];
  readonly #known = new Map<string, Clearance>();
  readonly #tightened: Wakeup;

  constructor(shift: Shift, line: WaitingLine) {
    const { store, clock, neighbours: { leasing, capacity } = {} } = shift.parts;
    this.#shift = shift;
    this.#line = line;
    this.#tightened = new Wakeup(clock);
    for (const each of store.ledger.clearances.values()) this.#known.set(each.node, each);
    if (leasing) {
      const claims = new Claims<LeaseClaim>(shift, {
        neighbour: "leasing",
        calls: leasing.claims,
        rules: LEASE_RULES,
        heard({ claim, answered, blocker }) {
          if (answered && blocker && !claim.wait) shift.leased.refused(claim.resource, blocker);
        },
      });
      this.#claims.push(claims);
    }
    if (capacity) {
      const link = { neighbour: "capacity", calls: capacity.claims, rules: DRAIN_RULES } as const;
      this.#claims.push(new Claims(shift, link));
    }
  }

  changed(node: string, after: Clearance | undefined): void {
    const before = this.#known.get(node);
    if (after) this.#known.set(node, after);
    else this.#known.delete(node);
    for (const claims of this.#claims) claims.changed(before, after);
    // A node that has had its turn goes to the back.
    if (!after) this.#line.leave(node);
    this.#shift.wake(node);
    if (before && (!after || rankOf(before) !== rankOf(after))) this.#line.roomChanged();
    this.review();
  }

  /** There may be less room than there was, or fewer who want it. */
  review(): void {
    if (this.#known.size > 0) this.#tightened.ring();
  }

  async run(): Promise<void> {
    const { glimpse, leased, parts } = this.#shift;
    if (!isGated(glimpse)) return;
    const leasing = parts.neighbours?.leasing;
    await Promise.all([
      ...this.#claims.map((claims) => claims.run()),
      leasing && leased.run(leasing, (node) => this.#line.has(node)),
      this.#keepReviewing(),
    ]);
  }

  async #keepReviewing(): Promise<void> {
    const shift = this.#shift;
    while (!shift.signal.aborted) {
      await this.#tightened.wait(shift.signal);
      const review = shift.read((world) => {
        for (const clearance of pendingClearances(world)) {
          if (!keepsTurn(world, clearance)) shift.wake(clearance.node);
        }
      });
      // While the store is down no pass could give a claim back, and the next sweep will.
      await review.catch(() => undefined);
    }
  }
}

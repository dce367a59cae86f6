import { type ClaimCalls, ClaimKeeper, type Outcome } from "@paddock/links";
import { backoffMs, Wakeup } from "@paddock/runtime";
import type { ClaimRules } from "../domain/gates/claims.ts";
import { type Clearance, wasRefused } from "../domain/gates/clearance.ts";
import type { World } from "../domain/world.ts";
import type { Shift } from "./shift.ts";

/** Refused claims are put again together: to notice a release or room, and to keep their demand. */
const FIRST_PAUSE_MS = 125;
const LONGEST_PAUSE_MS = 2000;

export interface ClaimLink<Claim extends { readonly name: string }> {
  readonly neighbour: "leasing" | "capacity";
  readonly calls: ClaimCalls<Claim>;
  readonly rules: ClaimRules<Claim>;
  /** Hears of an outcome before the store does. */
  heard?(this: void, outcome: Outcome<Claim>): void;
}

/** Keeps one neighbour's claims equal to the clearances, for one term. */
export class Claims<Claim extends { readonly name: string }> {
  readonly #shift: Shift;
  readonly #link: ClaimLink<Claim>;
  readonly #keeper: ClaimKeeper<Claim>;
  readonly #refusal: Wakeup;
  #retries = 0;

  constructor(shift: Shift, link: ClaimLink<Claim>) {
    const { clock, log } = shift.parts;
    const { neighbour, calls } = link;
    this.#shift = shift;
    this.#link = link;
    this.#refusal = new Wakeup(clock);
    this.#keeper = new ClaimKeeper({
      neighbour,
      calls,
      clock,
      log,
      intents: {
        names: () => shift.read(({ ledger }) => [...ledger.clearances.values()].map(nameOf)),
        read: (names) => shift.read((world) => names.flatMap((name) => this.#intent(world, name))),
        record: (outcomes) => this.#record(outcomes),
      },
    });
  }

  changed(before: Clearance | undefined, after: Clearance | undefined): void {
    const { answer } = this.#link.rules;
    if (before && before.name !== after?.name) this.#keeper.stir(before.name);
    if (!after) return;
    if (!wasRefused(after[answer])) this.#keeper.stir(after.name);
    else if (!wasRefused(before?.[answer])) {
      this.#retries = 0;
      this.#refusal.ring();
    }
  }

  async run(): Promise<void> {
    await Promise.all([this.#keeper.run(this.#shift.signal), this.#keepTrying()]);
  }

  async #keepTrying(): Promise<void> {
    const { signal, parts } = this.#shift;
    const refused = (): Clearance[] =>
      [...parts.store.ledger.clearances.values()].filter((clearance) =>
        wasRefused(clearance[this.#link.rules.answer]),
      );
    while (!signal.aborted) {
      const pauseMs = backoffMs(++this.#retries, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
      await this.#refusal.wait(signal, refused().length > 0 ? pauseMs : Infinity);
      // A new refusal only starts the pauses again.
      if (this.#retries > 0) for (const { name } of refused()) this.#keeper.stir(name);
    }
  }

  #intent(world: World, name: string) {
    const { rules } = this.#link;
    const clearance = world.ledger.clearanceNamed(name);
    const claim = clearance && rules.claimOf(world, clearance);
    if (!clearance || !claim) return [];
    const settled = clearance[rules.answer]?.granted === true;
    return { claim, settled, trace: clearance.terms.trace };
  }

  async #record(outcomes: readonly Outcome<Claim>[]): Promise<void> {
    const { rules, heard } = this.#link;
    for (const outcome of outcomes) heard?.(outcome);
    const news = ({ ledger, nowMs }: World): Clearance[] =>
      outcomes.flatMap(({ claim, granted, answered, blocker }) => {
        const before = ledger.clearanceNamed(claim.name);
        const after = before && rules.note(before, claim, { granted, answered, blocker }, nowMs);
        return after && after !== before ? after : [];
      });
    if ((await this.#shift.read(news)).length === 0) return;
    await this.#shift.decide((tx, world) => {
      for (const clearance of news(world)) tx.ledger.clearances.put(clearance);
    });
  }
}

function nameOf({ name }: Clearance): string {
  return name;
}

import { hash } from "node:crypto";
import type { Want } from "./fairness.ts";

const NAMES = ["r1", "r2", "r3", "r4", "r5", "r6", "r7"];
const STATIC_TYPES = ["board", "rack"];

/** Random choices that a seed replays, over a fleet small enough to be fought for. */
export class Dice {
  readonly #seed: number;
  #rolls = 0;

  constructor(seed: number) {
    this.#seed = seed;
  }

  /** From 0 to `count - 1`. */
  below(count: number): number {
    return Number.parseInt(hash("md5", `${this.#seed} ${this.#rolls++}`).slice(0, 8), 16) % count;
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  /** Undefined if there is nothing to pick. */
  pick<const T>(items: readonly [T, ...T[]]): T;
  pick<T>(items: readonly T[]): T | undefined;
  pick<T>(items: readonly T[]): T | undefined {
    return items[this.below(items.length)];
  }

  /** A key, as often as its weight says. */
  weighted<Key extends string>(weights: Record<Key, number>): Key {
    const keys = Object.keys(weights) as Key[];
    return this.pick(keys.flatMap((key) => Array<Key>(weights[key]).fill(key))) as Key;
  }

  type(): string {
    return this.pick(["board", "board", "rack", "vm"]);
  }

  name(): string {
    return `r${1 + this.below(NAMES.length)}`;
  }

  clauses(): Want[] {
    return Array.from({ length: this.pick([1, 1, 1, 2, 2, 3]) }, () => {
      const [type, count] = [this.type(), this.pick([1, 1, 1, 2])];
      const selector = `zone=${this.pick(["a", "b"])}`;
      return this.pick([
        { type, count },
        { type, count },
        { selector, count },
        { type, selector, count: 1 },
        { name: this.name(), count: 1 },
      ]);
    });
  }

  /** Now and then a name is left out, or changes its type or zone, and the dynamic type changes. */
  config(paddock: object = {}): string {
    const labelled = (index: number): object => ({
      labels: { zone: (index + Number(this.oneIn(6))) % 2 === 0 ? "a" : "b" },
    });
    const resources: object[] = NAMES.filter((name) => name === "r1" || !this.oneIn(8)).map(
      (name) => {
        const index = NAMES.indexOf(name);
        const type = STATIC_TYPES[Number(index >= 4 !== this.oneIn(10))];
        return { type, names: [name], paddock: labelled(index) };
      },
    );
    if (!this.oneIn(6)) {
      const counts = { "min-count": this.below(2), "max-count": 1 + this.below(3) };
      resources.push({ type: "vm", ...counts, lifespan: "40s", paddock: labelled(0) });
    }
    return JSON.stringify({ paddock, resources });
  }
}

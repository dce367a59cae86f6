import { Fault } from "./error.ts";

/** The variables of one block, which sees those of the blocks around it. */
export class Variables<Held> {
  readonly #own = new Map<string, { held: Held }>();
  readonly #outer: Variables<Held> | undefined;

  constructor(outer?: Variables<Held>) {
    this.#outer = outer;
  }

  /** The variables at the start of a template. */
  static of<Held>(root: Held): Variables<Held> {
    const variables = new Variables<Held>();
    variables.set("$", root, false);
    return variables;
  }

  get(name: string): Held {
    return this.#cell(name).held;
  }

  set(name: string, held: Held, assigns: boolean): void {
    if (assigns) this.#cell(name).held = held;
    else this.#own.set(name, { held });
  }

  #cell(name: string): { held: Held } {
    const cell = this.#own.get(name);
    if (cell) return cell;
    if (!this.#outer) throw new Fault(`${name} is not defined`);
    return this.#outer.#cell(name);
  }
}

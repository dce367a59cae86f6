import type { Field, Problems } from "@paddock/documents";
import { sizeProblem } from "@paddock/runtime/limits";
import { LIMITS } from "../domain/limits.ts";
import { parseGoNumber } from "../domain/template/literals.ts";
import { ExpansionError, ExpansionLimit, Splice } from "./expand.ts";
import { retype, type Scalar, textOf } from "./retype.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** What a field holds once its variables are expanded. */
export type Content =
  | { readonly kind: "scalar"; readonly value: Scalar; readonly written: string }
  /** Its text may come from the environment, so no message may repeat it. */
  | { readonly kind: "expansion"; readonly value: Scalar; readonly written: string }
  | { readonly kind: "list" | "map"; readonly field: Field };

export const NOTHING: Content = { kind: "scalar", value: null, written: "" };

export function expansion(written: string): Content {
  return { kind: "expansion", value: retype(written), written };
}

/** A config file and the variables in reach: its top-level keys, and then the environment. */
export class Source {
  readonly problems: Problems;
  readonly #topLevel: ReadonlyMap<string, Field>;
  readonly #env: Environment;
  #lookUps = 0;
  #characters = 0;

  constructor(root: Field, problems: Problems, env: Environment) {
    this.problems = problems;
    this.#topLevel = new Map(root.entries().map(([key, value]) => [key.scalar?.text ?? "", value]));
    this.#env = env;
  }

  /** `within` are the keys being expanded: inside its own value, a name is the environment's. */
  contentOf(field: Field, within: readonly string[] = []): Content {
    const { node } = field;
    if (!node) return NOTHING;
    if (node.kind !== "scalar") return { kind: node.kind, field };
    const { value, text } = node;
    if (typeof value !== "string") {
      const exact = typeof value === "number" ? (parseGoNumber(text) ?? value) : value;
      return { kind: "scalar", value: exact, written: text };
    }

    const splice = new Splice(value);
    const { constant, soleName } = splice;
    if (constant !== undefined) return { kind: "scalar", value: constant, written: constant };
    const whole = soleName === undefined ? undefined : this.#key(soleName, within);
    return whole ?? expansion(splice.expand((name) => this.#text(name, within)));
  }

  #key(name: string, within: readonly string[]): Content | undefined {
    const field = this.#topLevel.get(name);
    if (!field || within.includes(name)) return undefined;
    this.#characters += field.scalar?.text.length ?? 0;
    // Top-level keys may name each other, so that a short file could stand for endless work.
    const problem =
      sizeProblem(within.length, LIMITS.expansionDepth, "levels") ??
      sizeProblem(++this.#lookUps, LIMITS.references, "references") ??
      sizeProblem(this.#characters, LIMITS.referredCharacters, "characters");
    if (problem) throw new ExpansionLimit(`refers to top-level keys too much: it ${problem}`);
    return this.contentOf(field, [...within, name]);
  }

  #text(name: string, within: readonly string[]): string | undefined {
    const content = this.#key(name, within);
    if (!content) return Object.hasOwn(this.#env, name) ? this.#env[name] : undefined;
    if ("field" in content) throw new ExpansionError(`puts a ${content.kind} inside text`);
    if (content.kind === "expansion") return content.written;
    return content.value === null ? undefined : textOf(content.value);
  }
}

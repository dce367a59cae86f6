import { LIMITS } from "../domain/limits.ts";

/** Text, or `${name}` with an optional operator. Both sides may hold further references. */
type Part = string | Reference;

interface Reference {
  readonly name: Part[];
  operator?: string;
  readonly operand: Part[];
}

/** Its message is made of the config's own text, and never of a variable's value. */
export class ExpansionError extends Error {
  /** The variable at fault, if the config spells it out. */
  readonly variable: string | undefined;

  constructor(message: string, variable?: string) {
    super(message);
    this.variable = variable;
  }
}

/** A limit was passed. Unlike a variable that is unset, this is not made up for by a default. */
export class ExpansionLimit extends ExpansionError {}

export type LookUp = (name: string) => string | undefined;

/** A value's text, split at its references. `$$` is a dollar sign, and `$}` a brace. */
export class Splice {
  readonly #parts: Part[] = [];

  constructor(text: string) {
    const open: Reference[] = [];
    for (const [token] of text.matchAll(/\$[${}]?|:[+?]?|\}|[^$:}]+/g)) {
      const inner = open.at(-1);
      const parts = inner ? (inner.operator ? inner.operand : inner.name) : this.#parts;
      if (token === "${") {
        const reference = { name: [], operand: [] };
        parts.push(reference);
        if (open.push(reference) > LIMITS.expansionDepth)
          throw new ExpansionLimit(`nests \${…} more than ${LIMITS.expansionDepth} deep`);
      } else if (inner && token === "}") {
        if (inner.name.length === 0) throw new ExpansionError("has a ${…} with no name");
        open.pop();
      } else if (inner && !inner.operator && token.startsWith(":")) {
        inner.operator = token;
      } else {
        parts.push(token === "$$" || token === "$}" ? token.charAt(1) : token);
      }
    }
    if (open.length > 0) throw new ExpansionError("has a ${ with no }: write $$ for a dollar sign");
  }

  /** The text, if it has no references. */
  get constant(): string | undefined {
    return constantOf(this.#parts);
  }

  /** The name, if the whole text is one plain `${name}`. */
  get soleName(): string | undefined {
    const [first, second] = this.#parts;
    if (typeof first !== "object" || first.operator || second !== undefined) return undefined;
    return constantOf(first.name);
  }

  expand(lookUp: LookUp): string {
    return expand(this.#parts, lookUp);
  }
}

function constantOf(parts: readonly Part[]): string | undefined {
  return parts.every((part) => typeof part === "string") ? parts.join("") : undefined;
}

function expand(parts: readonly Part[], lookUp: LookUp): string {
  let text = "";
  for (const part of parts) {
    text += typeof part === "string" ? part : resolve(part, lookUp);
    if (text.length > LIMITS.expandedCharacters)
      throw new ExpansionLimit(`expands to more than ${LIMITS.expandedCharacters} characters`);
  }
  return text;
}

function resolve({ name, operator, operand }: Reference, lookUp: LookUp): string {
  const find = () => lookUp(expand(name, lookUp));
  const value = operator ? unlessItFails(find) : find();
  if (operator === ":+") return value ? expand(operand, lookUp) : "";
  if (value) return value;
  if (operator === ":") return expand(operand, lookUp);
  const message = constantOf(operand);
  throw new ExpansionError(
    `is unset or empty${message ? `: ${message}` : ""}`,
    constantOf(name) ?? "",
  );
}

function unlessItFails(find: () => string | undefined): string | undefined {
  try {
    return find();
  } catch (error) {
    if (error instanceof ExpansionError && !(error instanceof ExpansionLimit)) return undefined;
    throw error;
  }
}

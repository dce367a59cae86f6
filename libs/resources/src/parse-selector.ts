import { labelKeyProblem, labelValueProblem } from "./names.ts";
import { parseInt64, type Requirement, type Selector } from "./selector.ts";

/** Why a text is not a selector. It is returned, not thrown. */
export class SelectorError {
  readonly message: string;

  constructor(message: string) {
    this.message = message;
  }
}

const TOKEN = /==|!=|[=!<>(),]|[^=!<>(), \t\r\n]+/g;
const SYMBOL = /^[=!<>(),]/;

/** Reads a selector as `kubectl -l` takes it, such as `zone in (a,b),gpus>2,!broken`. */
export function parseSelector(text: string): Selector | SelectorError {
  const tokens = new Tokens(text);
  const selector: Requirement[] = [];
  if (tokens.next === undefined) return selector;
  do {
    const requirement = readRequirement(tokens);
    if (requirement instanceof SelectorError) return requirement;
    selector.push(requirement);
  } while (tokens.take(","));
  return tokens.next === undefined ? selector : tokens.expected('"," or the end');
}

function readRequirement(tokens: Tokens): Requirement | SelectorError {
  const negated = tokens.take("!");
  const key = tokens.word();
  if (key === "") return tokens.expected("a label key");
  const keyProblem = labelKeyProblem(key);
  if (keyProblem) return new SelectorError(`the key ${quote(key)} ${keyProblem}`);
  if (negated) return { key, operator: "absent" };
  if (tokens.next === undefined || tokens.next === ",") return { key, operator: "exists" };

  const operator = tokens.take("=", "==", "!=", "in", "notin", "<", ">");
  if (!operator) return tokens.expected(`=, ==, !=, in, notin, < or > after ${quote(key)}`);
  if (operator === "<" || operator === ">") {
    const value = tokens.word();
    const bound = labelValueProblem(value) ? undefined : parseInt64(value);
    if (bound !== undefined) return { key, operator, bound };
    return new SelectorError(`${operator} needs a whole number, not ${quote(value)}`);
  }

  const values = operator === "in" || operator === "notin" ? readSet(tokens) : [tokens.word()];
  if (values instanceof SelectorError) return values;
  for (const value of values) {
    const problem = labelValueProblem(value);
    if (problem) return new SelectorError(`the value ${quote(value)} ${problem}`);
  }
  return { key, operator: operator === "!=" || operator === "notin" ? "notin" : "in", values };
}

/** As in Kubernetes, a missing value is the empty one: `()` holds one value and `(a,)` two. */
function readSet(tokens: Tokens): string[] | SelectorError {
  if (!tokens.take("(")) return tokens.expected('"("');
  const values = new Set<string>();
  do values.add(tokens.word());
  while (tokens.take(","));
  return tokens.take(")") ? [...values].sort() : tokens.expected('"," or ")"');
}

class Tokens {
  readonly #tokens: readonly string[];
  #index = 0;

  constructor(text: string) {
    this.#tokens = text.match(TOKEN) ?? [];
  }

  get next(): string | undefined {
    return this.#tokens[this.#index];
  }

  take<Token extends string>(...choices: Token[]): Token | undefined {
    const token = choices.find((choice) => choice === this.next);
    if (token) this.#index++;
    return token;
  }

  /** Takes a key or a value; "" if none is next. */
  word(): string {
    const token = this.next;
    if (token === undefined || SYMBOL.test(token)) return "";
    this.#index++;
    return token;
  }

  expected(what: string): SelectorError {
    const found = this.next === undefined ? "the end" : quote(this.next);
    return new SelectorError(`expected ${what}, found ${found}`);
  }
}

function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}

import { celEnv, type CelInput, celType, isCelError, parse, plan } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { LONGEST_CONDITION, LONGEST_CONDITION_MS, pastLimit } from "@paddock/runtime/limits";
import { staticProblem } from "./check.ts";
import { within } from "./deadline.ts";

/** Why an expression does not compile, or has no value. It may quote the data. */
export class CelError {
  readonly message: string;

  constructor(message: string) {
    this.message = message;
  }
}

/** The evaluation was cut off. It held up the process meanwhile, so do not try it again. */
export class CelTimeout extends CelError {}

/** Takes JSON for each variable. Reading a field that is absent is an error: guard with `has()`. */
export type Condition<Variable extends string> = (
  values: Readonly<Record<Variable, unknown>>,
) => boolean | CelError;

const env = celEnv({ funcs: strings });

/** Compiles a CEL expression that gives true or false, with the `strings` extension. */
export function compileCondition<const Variable extends string>(
  text: string,
  variables: readonly Variable[],
): Condition<Variable> | CelError {
  if (text.trim() === "") return new CelError("it is empty");
  if (text.length > LONGEST_CONDITION) {
    return new CelError(`it ${pastLimit(text.length, LONGEST_CONDITION, "characters")}`);
  }
  try {
    // The parser backtracks over unclosed brackets.
    const parsed = within(LONGEST_CONDITION_MS, () => parse(text));
    if (!parsed) return new CelError("it is nested too deeply");
    const problem = staticProblem(parsed.expr, env, variables);
    if (problem !== undefined) return new CelError(problem);
    const evaluate = plan(env, parsed);
    return (values) => {
      const bindings = bind(variables, values);
      if (!bindings) return new CelError("the data is nested too deeply");
      const result = within(LONGEST_CONDITION_MS, () => evaluate(bindings));
      if (result === undefined) {
        return new CelTimeout(`it takes longer than ${LONGEST_CONDITION_MS} ms`);
      }
      if (isCelError(result)) return new CelError(result.message);
      if (typeof result === "boolean") return result;
      return new CelError(`it gives a value of type ${celType(result).name}, not true or false`);
    };
  } catch (error) {
    if (error instanceof RangeError) return new CelError("it is nested too deeply");
    if (error instanceof Error) return new CelError(error.message.replace("<input>:", "at "));
    throw error;
  }
}

function bind<Variable extends string>(
  variables: readonly Variable[],
  values: Readonly<Record<Variable, unknown>>,
): Record<string, CelInput> | undefined {
  try {
    return Object.fromEntries(variables.map((name) => [name, toCel(values[name])]));
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Whole numbers become ints, as in Kubernetes, so that `self.spec.replicas - 1` works. */
function toCel(value: unknown): CelInput {
  if (typeof value === "number") return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value !== "object" || value === null) return null;
  if (Array.isArray(value)) return value.map(toCel);
  // Not a plain object: the evaluator takes one with a key `$typeName` for a protobuf message.
  return new Map(Object.entries(value).map(([key, field]) => [key, toCel(field)]));
}

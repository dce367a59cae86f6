import { Allowance } from "./allowance.ts";
import { atLine, Fault } from "./error.ts";
import { show } from "./format.ts";
import { builtinFor, printable } from "./functions.ts";
import {
  type Branch,
  type Command,
  DEEPEST,
  type Pipeline,
  type Program,
  type Statement,
  type Term,
} from "./syntax.ts";
import {
  entriesOf,
  isComposite,
  isTrue,
  memberOf,
  ownValue,
  sizeOf,
  STRING,
  typeName,
  typeOf,
  type Value,
  valueOf,
} from "./values.ts";
import { Variables } from "./variables.ts";

interface Scope {
  readonly dot: Value;
  readonly variables: Variables<Value>;
}

type Jump = "break" | "continue" | undefined;
type Argument = () => Value;

/** Runs a program that has been checked. Throws a `TemplateError`. */
export function execute(program: Program, root: Value): string {
  const execution = new Execution(program);
  execution.run(program.body, { dot: root, variables: Variables.of(root) });
  return execution.output;
}

class Execution {
  output = "";
  readonly #program: Program;
  readonly #allowance = new Allowance();
  #depth = 0;

  constructor(program: Program) {
    this.#program = program;
  }

  run(body: readonly Statement[], { dot, variables }: Scope): Jump {
    this.#allowance.step();
    if (++this.#depth > 2 * DEEPEST) throw new Fault("its templates call each other too deeply");
    const scope = { dot, variables: new Variables(variables) };
    let jump: Jump;
    for (const statement of body) {
      jump = atLine(statement.line, () => this.#statement(statement, scope));
      if (jump) break;
    }
    this.#depth--;
    return jump;
  }

  #statement(statement: Statement, scope: Scope): Jump {
    this.#allowance.step();
    switch (statement.kind) {
      case "text":
        this.output += this.#allowance.made(statement.text);
        return undefined;
      case "action": {
        const { pipeline } = statement;
        const value = this.#pipeline(pipeline, scope);
        if (pipeline.variables.length === 0)
          this.output += this.#allowance.made(show(printable(value)));
        return undefined;
      }
      case "break":
      case "continue":
        return statement.kind;
      case "template": {
        const dot = statement.pipeline && this.#pipeline(statement.pipeline, scope);
        const body = this.#program.definitions.get(statement.name) ?? [];
        return this.run(body, { dot, variables: Variables.of(dot) });
      }
      default:
        return this.#branch(statement, {
          dot: scope.dot,
          variables: new Variables(scope.variables),
        });
    }
  }

  #branch({ kind, pipeline, body, otherwise }: Branch, scope: Scope): Jump {
    const { variables } = scope;
    const value = this.#pipeline(pipeline, scope);
    if (kind !== "range") {
      if (!isTrue(value)) return this.run(otherwise, scope);
      return this.run(body, kind === "with" ? { dot: value, variables } : scope);
    }
    // Its items are listed before the first is used, even if the loop then breaks.
    if (isComposite(value)) this.#allowance.step(sizeOf(value));
    let empty = true;
    for (const entry of iterate(value, pipeline.variables.length)) {
      empty = false;
      const values = entry.slice(-pipeline.variables.length);
      pipeline.variables.forEach((name, i) => variables.set(name, values[i], true));
      if (this.run(body, { dot: entry[1], variables }) === "break") break;
    }
    // In Go, a break in the else branch ends only this range.
    return empty && this.run(otherwise, scope) === "continue" ? "continue" : undefined;
  }

  #pipeline({ variables, assigns, commands }: Pipeline, scope: Scope): Value {
    let piped: Value[] = [];
    for (const command of commands) piped = [this.#command(command, piped, scope)];
    for (const name of variables) scope.variables.set(name, piped[0], assigns);
    return piped[0];
  }

  #command({ head, args }: Command, piped: readonly Value[], scope: Scope): Value {
    const allowance = this.#allowance;
    allowance.step(1 + args.length + head.fields.length);
    const given: Argument[] = [
      ...args.map((arg) => () => allowance.read(this.#command({ head: arg, args: [] }, [], scope))),
      ...piped.map((value) => () => allowance.read(value)),
    ];
    const last = head.fields.length - 1;
    return head.fields.reduce(
      (value, name, i) =>
        i === last && given.length > 0
          ? allowance.made(
              readField(
                value,
                name,
                given.map((arg) => arg()),
              ),
            )
          : readField(value, name, []),
      this.#term(head.term, last === -1 ? given : [], scope),
    );
  }

  #term(term: Term, args: readonly Argument[], scope: Scope): Value {
    switch (term.kind) {
      case "dot":
        return scope.dot;
      case "constant":
        return term.value;
      case "variable":
        return scope.variables.get(term.name);
      case "group":
        return this.#pipeline(term.pipeline, scope);
      case "function":
        return this.#call(term.name, args);
    }
  }

  #call(name: string, args: readonly Argument[]): Value {
    const builtin = builtinFor(name, args.length);
    const values: Value[] = [];
    for (const arg of args) {
      values.push(arg());
      if (builtin.stopsAt !== undefined && isTrue(values.at(-1)) === builtin.stopsAt) break;
    }
    return this.#allowance.made(builtin.call(values));
  }
}

function readField(value: Value, name: string, args: readonly Value[]): Value {
  if (value === undefined) return undefined;
  const type = typeOf(value);
  if (!type) throw new Fault(`cannot read .${name} of nil`);
  const member = memberOf(type, name, args.length);
  const data = isComposite(value) ? value.data : value;
  if (member) return valueOf(member.type, member.read(data, args));
  const item = ownValue(data, name);
  return item === undefined ? undefined : valueOf(type.element ?? STRING, item);
}

function* iterate(value: Value, variableCount: number): Generator<[Value, Value]> {
  if (isComposite(value) && value.type.element) {
    yield* entriesOf(value);
  } else if (typeof value === "bigint" && variableCount < 2) {
    for (let i = 0n; i < value; i++) yield [i, i];
  } else if (value !== undefined) {
    throw new Fault(`cannot range over ${typeName(value)}`);
  }
}

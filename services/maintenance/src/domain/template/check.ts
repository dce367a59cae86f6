import { atLine, Fault } from "./error.ts";
import { builtinFor } from "./functions.ts";
import type { Branch, Command, Pipeline, Program, Statement, Term } from "./syntax.ts";
import { INT, memberOf, type Type, typeOf } from "./values.ts";
import { Variables } from "./variables.ts";

/** Undefined where only running the template can tell. */
type Known = Type | undefined;

interface Scope {
  readonly dot: Known;
  readonly variables: Variables<Known>;
}

/**
 * Finds, without data, the faults that Go finds only on reaching them: unknown fields, functions,
 * variables and templates, and wrong numbers of arguments. Returns what the program uses: a field as
 * `Type.Field`, and a whole value as `Type.*`.
 */
export function check(program: Program, root: Type): ReadonlySet<string> {
  const checker = new Checker(program);
  checker.body(program.body, { dot: root, variables: Variables.of<Known>(root) });
  for (const name of program.definitions.keys()) checker.invoke(name, undefined);
  // Checking a definition may add to the list.
  for (const { body, dot } of checker.invoked)
    checker.body(body, { dot, variables: Variables.of(dot) });
  return checker.uses;
}

class Checker {
  readonly uses = new Set<string>();
  readonly invoked: { body: readonly Statement[]; dot: Known }[] = [];
  readonly #program: Program;
  readonly #dotsByName = new Map<string, Set<Known>>();

  constructor(program: Program) {
    this.#program = program;
  }

  body(body: readonly Statement[], { dot, variables }: Scope): void {
    const scope = { dot, variables: new Variables(variables) };
    for (const statement of body) atLine(statement.line, () => this.#statement(statement, scope));
  }

  invoke(name: string, dot: Known): void {
    const body = this.#program.definitions.get(name);
    if (!body) throw new Fault(`no template is called ${JSON.stringify(name)}`);
    const dots = this.#dotsByName.get(name) ?? new Set();
    if (dots.has(dot)) return;
    this.#dotsByName.set(name, dots.add(dot));
    this.invoked.push({ body, dot });
  }

  #statement(statement: Statement, scope: Scope): void {
    switch (statement.kind) {
      case "action": {
        const type = this.#pipeline(statement.pipeline, scope);
        if (statement.pipeline.variables.length === 0) this.#useWhole(type);
        break;
      }
      case "template":
        this.invoke(
          statement.name,
          statement.pipeline && this.#pipeline(statement.pipeline, scope),
        );
        break;
      case "if":
      case "with":
      case "range":
        this.#branch(statement, { dot: scope.dot, variables: new Variables(scope.variables) });
        break;
      default:
    }
  }

  #branch({ kind, pipeline, body, otherwise }: Branch, scope: Scope): void {
    const type = this.#pipeline(pipeline, scope);
    const variables = new Variables(scope.variables);
    let dot = kind === "if" ? scope.dot : type;
    if (kind === "range") {
      if (type && !type.element && type.kind !== "int")
        throw new Fault(`cannot range over ${type.name}`);
      dot = type && (type.element ?? INT);
      const types = [undefined, dot].slice(-pipeline.variables.length);
      pipeline.variables.forEach((name, i) => variables.set(name, types[i], false));
    }
    this.body(body, { dot, variables });
    this.body(otherwise, scope);
  }

  #pipeline({ variables, assigns, commands }: Pipeline, scope: Scope): Known {
    let piped: Known[] = [];
    for (const command of commands) piped = [this.#command(command, piped, scope)];
    const [type] = piped;
    for (const name of variables) {
      const before = assigns ? scope.variables.get(name) : type;
      // From here on it may hold either, and what is read of it can no longer be followed.
      if (before !== type) this.#useWhole(before, type);
      scope.variables.set(name, before === type ? type : undefined, assigns);
    }
    return type;
  }

  #command({ head, args }: Command, piped: readonly Known[], scope: Scope): Known {
    const given = [
      ...args.map((arg) => this.#command({ head: arg, args: [] }, [], scope)),
      ...piped,
    ];
    this.#useWhole(...given);
    const last = head.fields.length - 1;
    return head.fields.reduce(
      (type, name, i) => type && this.#field(type, name, i === last ? given.length : 0),
      this.#term(head.term, last === -1 ? given : [], scope),
    );
  }

  #term(term: Term, args: readonly Known[], scope: Scope): Known {
    if (term.kind === "function") {
      const { result } = builtinFor(term.name, args.length);
      return term.name === "index" && args.length === 2 ? args[0]?.element : result;
    }
    if (args.length > 0) throw new Fault("only a function or a method takes arguments");
    switch (term.kind) {
      case "dot":
        return scope.dot;
      case "constant":
        return typeOf(term.value);
      case "variable":
        return scope.variables.get(term.name);
      case "group":
        return this.#pipeline(term.pipeline, scope);
    }
  }

  #field(type: Type, name: string, argumentCount: number): Known {
    this.uses.add(`${type.name}.${name}`);
    return memberOf(type, name, argumentCount)?.type ?? type.element;
  }

  #useWhole(...types: Known[]): void {
    for (const type of types) if (type) this.uses.add(`${type.name}.*`);
  }
}

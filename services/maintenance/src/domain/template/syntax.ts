import { LIMITS } from "../limits.ts";

export type Statement =
  | { readonly kind: "text"; readonly line: number; readonly text: string }
  | { readonly kind: "action"; readonly line: number; readonly pipeline: Pipeline }
  | { readonly kind: "break" | "continue"; readonly line: number }
  | Branch
  | Invocation;

export interface Branch {
  readonly kind: "if" | "with" | "range";
  readonly line: number;
  readonly pipeline: Pipeline;
  readonly body: readonly Statement[];
  readonly otherwise: readonly Statement[];
}

interface Invocation {
  readonly kind: "template";
  readonly line: number;
  readonly name: string;
  readonly pipeline: Pipeline | undefined;
}

export interface Pipeline {
  readonly variables: readonly string[];
  /** `=` rather than `:=`. */
  readonly assigns: boolean;
  /** Each gets the value of the one before it as its last argument. */
  readonly commands: readonly Command[];
}

export interface Command {
  readonly head: Operand;
  readonly args: readonly Operand[];
}

/** A term and the fields that follow it, as in `$node.Spec.Taints`. */
export interface Operand {
  readonly term: Term;
  readonly fields: readonly string[];
}

export type Term =
  | { readonly kind: "dot" }
  | { readonly kind: "constant"; readonly value: string | boolean | bigint | number | undefined }
  | { readonly kind: "variable"; readonly name: string }
  | { readonly kind: "function"; readonly name: string }
  | { readonly kind: "group"; readonly pipeline: Pipeline };

export interface Program {
  readonly body: readonly Statement[];
  readonly definitions: ReadonlyMap<string, readonly Statement[]>;
}

/** Bounds the nesting of blocks, parentheses and calls of templates, and so the stack. */
export const DEEPEST = LIMITS.templateDepth;

import { check } from "./check.ts";
import { execute } from "./execute.ts";
import { parse } from "./parse.ts";
import { needsWholeNode, SCOPE, scopeOf } from "./scope.ts";
import type { Template } from "./types.ts";

/** Compiles a Go text/template over a node. Throws a `TemplateError`. */
export function compileTemplate(source: string): Template {
  const program = parse(source);
  return {
    readsWholeNode: [...check(program, SCOPE)].some(needsWholeNode),
    render: (subject, wholeNode) => execute(program, scopeOf(subject, wholeNode)),
  };
}

import { parseSync } from "vite";

export interface Import {
  readonly specifier: string;
  /** Where it is in the text, with its quotes. */
  readonly start: number;
  readonly end: number;
}

/** What a module imports or re-exports, in order: statically, dynamically or as a type. */
export function importsIn(fileName: string, text: string): Import[] {
  const found: Import[] = [];
  const visit = (node: unknown): void => {
    if (typeof node !== "object" || node === null) return;
    // Every kind of node that names a module has it as its `source`.
    if ("source" in node && isStringLiteral(node.source)) {
      found.push({ specifier: node.source.value, start: node.source.start, end: node.source.end });
    }
    Object.values(node).forEach(visit);
  };
  const { program, errors } = parseSync(fileName, text);
  if (errors[0]) throw new Error(`${fileName}: ${errors[0].message}`);
  visit(program);
  return found.toSorted((a, b) => a.start - b.start);
}

function isStringLiteral(node: unknown): node is { value: string; start: number; end: number } {
  return node instanceof Object && "value" in node && typeof node.value === "string";
}

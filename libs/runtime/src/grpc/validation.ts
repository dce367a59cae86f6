import type { CompatServiceDefinition, NormalizedServiceDefinition } from "nice-grpc";
import type { core, ZodType } from "zod";
import { ApiError } from "../errors.ts";
import { boundOf, fieldOf, type Schema } from "./bounds.ts";

/** A schema for each method. It only checks: the handler gets the request as it was decoded. */
export type RequestSchemas<Definition extends CompatServiceDefinition> = {
  readonly [Method in keyof NormalizedServiceDefinition<Definition>]: ZodType;
};

export interface Violation {
  readonly field: string;
  readonly description: string;
}

// An error travels in trailers, which many clients cap at 8 KiB.
export const MOST_VIOLATIONS = 20;
const LONGEST_KEY_SHOWN = 80;

export class InvalidFields extends ApiError {
  readonly violations: readonly Violation[];

  constructor(violations: readonly Violation[], hasMore: boolean) {
    const lines = violations.map(({ field, description }) => `${field}: ${description}`);
    if (hasMore) lines.push("and more");
    const field = violations[0]?.field ?? "request";
    super("INVALID_ARGUMENT", "INVALID_FIELD", lines.join("; "), { field });
    this.violations = violations;
  }
}

export function validate(schema: ZodType, request: unknown): void {
  const issues = issuesOf(schema, request);
  if (issues.length === 0) return;
  const violations = issues.slice(0, MOST_VIOLATIONS).map(({ path, message }) => ({
    field: fieldPath(schema, path),
    description: message,
  }));
  throw new InvalidFields(violations, issues.length > violations.length);
}

export function issuesOf(schema: ZodType, value: unknown): readonly core.$ZodIssue[] {
  // Passing options slows every parse, so only a value that fails is parsed with them.
  if (schema.safeParse(value).success) return [];
  return schema.safeParse(value, { error: plainWords }).error?.issues ?? [];
}

const COUNTED: Readonly<Record<string, string>> = { string: "characters", array: "items" };

/** Words for the commonest checks, where the schema has none of its own. */
function plainWords(issue: core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type" && issue.input === undefined) return "is required";
  if (issue.code !== "too_small" && issue.code !== "too_big") return undefined;
  const [limit, inclusive, exclusive] =
    issue.code === "too_small"
      ? [issue.minimum, "at least", "more than"]
      : [issue.maximum, "at most", "less than"];
  const bound = `${issue.inclusive === false ? exclusive : inclusive} ${limit}`;
  const counted = COUNTED[issue.origin];
  if (counted === undefined) return `must be ${bound}`;
  return bound === "at least 1" ? "is required" : `must have ${bound} ${counted}`;
}

/** A decoded map looks like a message, so only the schema tells a key from a field's name. */
function fieldPath(root: ZodType, path: readonly PropertyKey[]): string {
  let text = "";
  let parent: Schema = root;
  for (const step of path) {
    const name = String(step);
    const item: Schema = boundOf(parent)?.item;
    if (typeof step === "number") text += `[${step}]`;
    else if (item) text += `[${JSON.stringify(name.slice(0, LONGEST_KEY_SHOWN))}]`;
    else text += (text && ".") + name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
    parent = item ?? fieldOf(parent, name);
  }
  return text || "request";
}

import type { CompatServiceDefinition, NormalizedServiceDefinition } from "nice-grpc";
import type { core, ZodType } from "zod";
import { ApiError } from "../errors.ts";

/** A schema for each method. It only checks: the handler gets the request as it was decoded. */
export type RequestSchemas<Definition extends CompatServiceDefinition> = {
  readonly [Method in keyof NormalizedServiceDefinition<Definition>]: ZodType;
};

export interface Violation {
  readonly field: string;
  readonly description: string;
}

// An error travels in trailers, which many clients cap at 8 KiB.
const MOST_VIOLATIONS = 20;

export class InvalidFields extends ApiError {
  readonly violations: readonly Violation[];

  constructor(violations: readonly Violation[], unlisted: number) {
    const lines = violations.map(({ field, description }) => `${field}: ${description}`);
    if (unlisted > 0) lines.push(`and ${unlisted} more`);
    const field = violations[0]?.field ?? "request";
    super("INVALID_ARGUMENT", "INVALID_FIELD", lines.join("; "), { field });
    this.violations = violations;
  }
}

export function validate(schema: ZodType, request: unknown): void {
  // Passing options slows every parse, so only a request that fails is parsed with them.
  if (schema.safeParse(request).success) return;
  const issues = schema.safeParse(request, { error: plainWords }).error?.issues ?? [];
  const violations = issues.slice(0, MOST_VIOLATIONS).map((issue) => ({
    field: fieldPath(schema, issue.path),
    description:
      issue.code === "invalid_key" ? `the key ${issue.issues[0]?.message}` : issue.message,
  }));
  throw new InvalidFields(violations, issues.length - violations.length);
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

type Definition = core.$ZodTypes["_zod"]["def"];

function unwrap(schema: core.$ZodType | undefined): Definition | undefined {
  const definition = schema?._zod.def as Definition | undefined;
  if (definition && "innerType" in definition) return unwrap(definition.innerType);
  return definition?.type === "pipe" ? unwrap(definition.in) : definition;
}

/** A decoded map looks like a message, so only the schema tells a key from a field's name. */
function fieldPath(root: ZodType, path: readonly PropertyKey[]): string {
  let text = "";
  let parent = unwrap(root);
  for (const step of path) {
    const name = String(step);
    if (typeof step === "number") {
      text += `[${step}]`;
      parent = parent?.type === "array" ? unwrap(parent.element) : undefined;
    } else if (parent?.type === "record") {
      text += `[${JSON.stringify(name)}]`;
      parent = unwrap(parent.valueType);
    } else {
      text += (text && ".") + name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
      parent = parent?.type === "object" ? unwrap(parent.shape[name]) : undefined;
    }
  }
  return text || "request";
}

import type { Change, Vertex } from "@paddock/client";
import { plural } from "@paddock/words";
import { noteSome } from "../shared/output.ts";

type Failed = Pick<Vertex | Change, "id" | "source" | "failure">;

const MOST_FAILURES = 50;
/** Up to this many objects that fail in the same words get a line each. */
const MOST_ALIKE = 3;
const MOST_CHARACTERS = 600;
const MISSING_NAMESPACE = /^namespaces "([^"]+)" not found$/;

/** What to do about a failure, where a flag can. */
const ADVICE: Readonly<Record<string, string>> = {
  FIELD_CONFLICT: "--force-conflicts takes the fields over",
  IMMUTABLE: "--recreate deletes the object and creates it again",
};

export function noteFailures(failed: readonly Failed[]): void {
  noteSome(describeFailures(failed), MOST_FAILURES);
}

/** Lines such as `web.yaml:12: Deployment.apps/shop/web: …`, and one for a cause that many share. */
export function describeFailures(failed: readonly Failed[]): string[] {
  const byCause = new Map<string, string[]>();
  for (const { id, source, failure } of failed) {
    const cause = explain(failure?.reason ?? "", failure?.message ?? "");
    const objects = byCause.get(cause) ?? [];
    objects.push(source?.file ? `${source.file}:${source.line}: ${id}` : id);
    byCause.set(cause, objects);
  }
  return [...byCause].flatMap(([cause, objects]) =>
    objects.length > MOST_ALIKE
      ? `${objects[0]} and ${plural(objects.length - 1, "other")}: ${cause}`
      : objects.map((object) => `${object}: ${cause}`),
  );
}

function explain(reason: string, message: string): string {
  const namespace = MISSING_NAMESPACE.exec(message)?.[1];
  if (namespace) {
    return `${message} (add it to the set, or run \`kubectl create namespace ${namespace}\`)`;
  }
  const advice = ADVICE[reason];
  const flag = advice?.split(" ")[0] ?? "";
  const text = reason === "IMMUTABLE" ? withoutMiddle(message) : message;
  return advice && !text.includes(flag) ? `${text} (${advice})` : text;
}

/** The API server prints a whole pod template between a field's name and "field is immutable". */
function withoutMiddle(message: string): string {
  if (message.length <= MOST_CHARACTERS) return message;
  return `${message.slice(0, 120)} … ${message.slice(-120)}`;
}

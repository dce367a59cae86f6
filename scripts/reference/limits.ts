// The limits, with the comment that each has in the source.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import * as capacity from "@paddock/capacity/limits";
import * as graph from "@paddock/graph/limits";
import * as leasing from "@paddock/leasing/limits";
import * as maintenance from "@paddock/maintenance/limits";
import { formatDuration } from "@paddock/runtime/duration";
import * as shared from "@paddock/runtime/limits";
import { page, table } from "./markdown.ts";

const YEAR_MS = 365.25 * 24 * 3_600_000;

const INTRODUCTION = `A limit may be raised in a later release, and is never lowered. A refusal names the thing, the limit and, where all of it was read, how much came.

| Past the limit on | The answer is |
| --- | --- |
| A field | \`INVALID_FIELD\`, with the field's path. A long text or list is refused before it is decoded. |
| A whole request | \`REQUEST_TOO_LARGE\`. A compressed one that unpacks past it gets a bare \`RESOURCE_EXHAUSTED\`. |
| What a service stores | \`LIMIT_EXCEEDED\`, or for a claim the blocker \`TOO_MANY_CLAIMS\` |
| What waits | \`QUEUE_FULL\` |
| An HTTP request | 413 for its body, 431 for its headers and 408 for its time. The console answers 400 with \`INVALID_FIELD\` for a body. |
| A file | An error that names the file, unless it is a backup or the limit is on several together. A config that is being reloaded stays as it was. |
| A reply from outside | A failure of the step, check or call that asked |

Nothing is limited by the second. Rates are bounded by [what is in flight](../configuration.md#overload) and by [the requests to the API server](../kubernetes.md#limits). Events and history are bounded by [their flags](cli.md#paddock-serve).

Names, labels and namespaces have Kubernetes' limits: 63 characters for a namespace or a label's value, and 253 for a node or a resource. So do quota's namespaces, trees and quotas, which are Kubernetes objects. Characters are counted as UTF-16 units.

The limits hold one by one. Live state must also [fit in memory](../performance.md): a fleet in which every resource has the most user data would not.`;

const SERVICES = { Leasing: leasing, Maintenance: maintenance, Capacity: capacity, Graph: graph };

export function limitsPage(): string {
  const [, ...sections] = sourceOf("runtime").split(/^\/\/ (?=.*\n\n\/\*\*)/m);
  const common = sections.map((section) =>
    block(section.slice(0, section.indexOf("\n")), rowsOf(section, shared)),
  );
  const own = Object.entries(SERVICES).map(([title, exported]) => {
    const objects = sourceOf(title.toLowerCase()).matchAll(/^export const (\w+) = \{(.*?)^\}/gms);
    const rows = [...objects].flatMap(([, name = "", body = ""]) =>
      rowsOf(body, (exported as Record<string, object>)[name] ?? {}),
    );
    return block(title, rows);
  });
  return page("Limits", INTRODUCTION, ...common, ...own);
}

function sourceOf(workspace: string): string {
  return readFileSync(
    createRequire(import.meta.url).resolve(`@paddock/${workspace}/limits`),
    "utf8",
  );
}

function block(title: string, rows: readonly string[][]): string {
  return `## ${title}\n\n${table(["What", "At most"], rows)}`;
}

function rowsOf(source: string, values: object): string[][] {
  const declarations = source.matchAll(
    /(?:\/\*\* (.*) \*\/\n)?^(?:export const | {2})(\w+)(?::| =) /gm,
  );
  return [...declarations].flatMap(([, comment, name = ""]) => {
    const value: unknown = Reflect.get(values, name);
    if (typeof value !== "number") return [];
    if (!comment) throw new Error(`the limit ${name} needs a comment of one line`);
    return [[comment, figure(name, value)]];
  });
}

/** A limit's name ends with its unit. */
function figure(name: string, value: number): string {
  if (name.endsWith("_MS")) {
    return value > YEAR_MS ? `${Math.floor(value / YEAR_MS)} years` : formatDuration(value);
  }
  if (!/bytes$/i.test(name)) return value.toLocaleString("en-US");
  return value % 2 ** 20 === 0 ? `${value / 2 ** 20} MiB` : `${value / 2 ** 10} KiB`;
}

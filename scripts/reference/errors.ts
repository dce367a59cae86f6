// The error reasons, found where the source raises them.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../build/root.ts";
import { code, page, table } from "./markdown.ts";
import { MEANINGS } from "./meanings.ts";

const ANY = "any";
const MAPPER = "libs/runtime/src/refusal-mapper.ts";

/** Libraries whose errors only some callers meet. Those of the rest can come from any service. */
const ORIGINS: Readonly<Record<string, string>> = {
  "libs/capacity": "capacity",
  "libs/kube": "any but leasing",
};

interface Raised {
  readonly reason: string;
  readonly status: string;
}

/** Reads `new ApiError("STATUS", "REASON", …)` and the table that `refusalMapper` takes. */
function raisedIn(source: string): Raised[] {
  const thrown = source.matchAll(/new ApiError\(\s*"(?<status>\w+)",\s*"(?<reason>\w+)"/g);
  const mapped = [...source.matchAll(/refusalMapper<[^(]+>\(\{([^}]*)\}/g)].flatMap(
    ([, rows = ""]) => [...rows.matchAll(/(?<reason>\w+): "(?<status>\w+)"/g)],
  );
  return [...thrown, ...mapped].map(({ groups: { reason = "", status = "" } = {} }) => ({
    reason,
    status,
  }));
}

export function errorsPage(): string {
  const found = new Map<string, { statuses: Set<string>; origins: Set<string> }>();
  for (const { origin, path, source } of sources()) {
    if (path !== MAPPER && /new ApiError\((?!\s*"\w+",\s*"\w+")/.test(source)) {
      throw new Error(`${path}: give an ApiError its status and reason as literals`);
    }
    for (const { reason, status } of raisedIn(source)) {
      const entry = found.get(reason) ?? { statuses: new Set(), origins: new Set() };
      entry.statuses.add(status);
      entry.origins.add(origin);
      found.set(reason, entry);
    }
  }
  const unexplained = [...found.keys()].filter((reason) => !(reason in MEANINGS));
  const unused = Object.keys(MEANINGS).filter((reason) => !found.has(reason));
  if (unexplained.length + unused.length > 0) {
    const changes = [...unexplained.map((r) => `add ${r}`), ...unused.map((r) => `remove ${r}`)];
    throw new Error(`in scripts/reference/meanings.ts, ${changes.join(", ")}`);
  }

  const rows = [...found]
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([reason, { statuses, origins }]) => [
      code(reason),
      [...statuses].toSorted().map(code).join(", "),
      origins.has(ANY) ? ANY : [...origins].toSorted().join(", "),
      MEANINGS[reason] ?? "",
    ]);
  return page(
    "Error reasons",
    "A gRPC error carries a `google.rpc.Status` whose `ErrorInfo` has the domain `paddock.dev` and one of these reasons. Match on the reason: the message is for people, and its wording may change. The [SDK](../sdk.md#errors) adds a few of its own.",
    table(["Reason", "Status", "From", "Meaning"], rows),
  );
}

function* sources(): Generator<{ origin: string; path: string; source: string }> {
  for (const group of ["libs", "services"]) {
    for (const name of readdirSync(join(ROOT, group))) {
      const dir = join(group, name, "src");
      // Such as .DS_Store, or what git leaves of a workspace that another branch has.
      if (!existsSync(join(ROOT, dir))) continue;
      const origin = group === "services" ? name : (ORIGINS[`${group}/${name}`] ?? ANY);
      for (const file of readdirSync(join(ROOT, dir), { recursive: true, encoding: "utf8" })) {
        const path = join(dir, file);
        if (!path.endsWith(".ts") || /\.test\.ts$|\/test(ing)?[/.]/.test(path)) continue;
        yield { origin, path, source: readFileSync(join(ROOT, path), "utf8") };
      }
    }
  }
}

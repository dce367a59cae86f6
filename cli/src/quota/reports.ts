import { Denial, GetUsageResponse, Namespace } from "@paddock/api/quota";
import { pages } from "@paddock/client";
import { collect, PAGE_SIZE } from "@paddock/client/calls";
import { listAmounts, readable, timestamp } from "@paddock/words";
import { describeViolation, remarkOn, titleOf } from "@paddock/words/quota";
import { withPaddock } from "../shared/connect.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { type Cell, fields, print, table } from "../shared/output.ts";
import { BLANK, titledRows, USAGE_HEADER } from "./usage.ts";

type Options = OutputOptions & ServerOptions;

const NO_TREES = "No namespace has a parent or a quota. `paddock quota --help` shows how to start.";

export async function tree(
  root: string | undefined,
  options: Options & { all?: boolean },
): Promise<void> {
  const request = { root, showAll: options.all, pageSize: PAGE_SIZE };
  const namespaces = await withPaddock(options, ({ quota }) =>
    collect(pages(quota.listNamespaces, request), (page) => page.namespaces),
  );
  print(
    options.output,
    namespaces.map((each) => Namespace.toJSON(each)),
    () => drawTree(namespaces),
  );
}

/** `namespaces` is in depth-first order. */
export function drawTree(namespaces: readonly Namespace[]): string {
  return table(["NAMESPACE", "QUOTA", ...USAGE_HEADER], treeRows(namespaces), NO_TREES);
}

function treeRows(namespaces: readonly Namespace[]): Cell[][] {
  const rootDepth = namespaces[0]?.depth ?? 0;
  /** For each level down to the current namespace, how many siblings are still to come. */
  const toCome: number[] = [];
  return namespaces.flatMap((namespace) => {
    const level = namespace.depth - rootDepth;
    toCome.length = level;
    if (level > 0) toCome[level - 1] = (toCome[level - 1] ?? 1) - 1;
    const lines = toCome.map((left) => (left > 0 ? "│  " : "   "));
    const branch = toCome.slice(-1).map((left) => (left > 0 ? "├─ " : "└─ "));
    const first = [...lines.slice(0, -1), ...branch, namespace.name, suffixOf(namespace)].join("");
    const below = lines.join("") + (namespace.childCount > 0 ? "│" : BLANK);
    toCome.push(namespace.childCount);

    const rows = namespace.quotas.flatMap((quota) => titledRows(titleOf(quota), quota));
    if (rows.length === 0) return [[first]];
    return rows.map((row, at) => [at === 0 ? first : below, ...row]);
  });
}

function suffixOf(namespace: Namespace): string {
  const remark = remarkOn(namespace);
  return remark ? ` (${remark})` : "";
}

export async function describe(name: string, options: Options): Promise<void> {
  const usage = await withPaddock(options, ({ quota }) => quota.getUsage({ namespace: name }));
  const { namespace, ancestors, quotas } = usage;
  const allowances = namespace?.allowances ?? [];
  print(options.output, GetUsageResponse.toJSON(usage), () => {
    const facts = fields({
      Namespace: name + (namespace ? suffixOf(namespace) : ""),
      Under: ancestors.join(" > ") || "nothing: it is a root",
      Children: namespace?.childCount || undefined,
      "Uses itself": listAmounts(namespace?.used ?? {}),
    });
    if (quotas.length === 0) return `${facts}\n\nNo quota limits it.`;
    const left = allowances.map((each) => [
      each.resource,
      readable(each.resource, each.remaining),
      `${each.quotaNamespace}/${each.quotaName}`,
    ]);
    const all = quotas.flatMap((quota) =>
      titledRows(`${quota.namespace}/${titleOf(quota)}`, quota),
    );
    const binding = left.length > 0 ? [table(["RESOURCE", "LEFT", "BOUND BY"], left)] : [];
    return [facts, ...binding, table(["QUOTA", ...USAGE_HEADER], all)].join("\n\n");
  });
}

export async function denials(
  namespace: string | undefined,
  options: Options & { limit: number },
): Promise<void> {
  const request = { namespace, pageSize: Math.min(options.limit, PAGE_SIZE) };
  const found = await withPaddock(options, ({ quota }) =>
    collect(pages(quota.listDenials, request), (page) => page.denials, options.limit),
  );
  const rows = found.map(({ time, namespace: where, subject, user, violation }) => {
    const quota = `${violation?.quotaNamespace}/${violation?.quotaName}${violation?.enforced ? "" : " (audit)"}`;
    return [
      timestamp(time),
      where,
      subject,
      user,
      quota,
      violation && describeViolation(violation),
    ];
  });
  print(
    options.output,
    found.map((each) => Denial.toJSON(each)),
    () => table(["TIME", "NAMESPACE", "WHAT", "USER", "QUOTA", "WHY"], rows, "No denials."),
  );
}

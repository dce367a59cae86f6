import {
  GetReservationUsageResponse,
  type GetSizingResponse,
  GetStrandedResponse,
  Pool,
  Sizing,
  Unmet,
} from "@paddock/api/capacity";
import { type Duration, durationToMs } from "@paddock/api/common";
import { amountOf } from "@paddock/resources";
import { formatDuration } from "@paddock/runtime/duration";
import { exactly, inOrder, percentOf, plural, short, timestamp, vectorOf } from "@paddock/words";
import {
  DEFINERS,
  describeAdvice,
  describeNodes,
  describeSize,
  describeTaints,
  usesOf,
} from "@paddock/words/capacity";
import { fields, print, printable, table } from "../shared/output.ts";
import {
  describeUnmodelled,
  inWords,
  labelList,
  listing,
  sections,
  USE_HEADER,
  useRow,
} from "./describe.ts";
import type { ReadOptions } from "./options.ts";
import { printPools } from "./overview.ts";
import { usageTable } from "./reservations.ts";
import { wholeList, withSource } from "./source.ts";

const VIEWS = {
  basic: "POOL_VIEW_BASIC",
  standard: "POOL_VIEW_STANDARD",
  full: "POOL_VIEW_FULL",
} as const;
const MOST_LINES = 10;
const MOST_USUAL_PODS = 3;

export function pool(
  name: string | undefined,
  options: ReadOptions & { detail: keyof typeof VIEWS },
): Promise<void> {
  const { output, detail } = options;
  return withSource(options, async (source) => {
    if (name === undefined) return printPools(source, output);
    const { pool = Pool.create(), freshness } = await source.getPool({ name, view: VIEWS[detail] });
    if (detail !== "full") {
      print(output, { pool: Pool.toJSON(pool) }, () => describePool(pool));
      return freshness;
    }
    const [sized, stranded, usage] = await Promise.all([
      source.getSizing({ pool: name }),
      wholeList(source.getStranded, { pool: name }, "nodes"),
      wholeList(source.getReservationUsage, { pool: name }, "reservations"),
    ]);
    const json = {
      pool: Pool.toJSON(pool),
      sizing: sized.sizing && Sizing.toJSON(sized.sizing),
      unclaimed: sized.unclaimed.map((need) => Unmet.toJSON(need)),
      stranded: GetStrandedResponse.toJSON({ ...stranded, freshness: undefined }),
      reservations: GetReservationUsageResponse.toJSON({ ...usage, freshness: undefined }),
    };
    const reserves = usage.reservations.length > 0 || exactly(usage.buffer?.reserved) !== "";
    print(output, json, () =>
      sections(
        describePool(pool),
        describeStranded(stranded),
        reserves && usageTable(usage),
        describeSizing(sized),
      ),
    );
    return freshness;
  });
}

export function describePool(pool: Pool): string {
  const { status, rules, headroom, target } = pool;
  const shape = status?.shape ?? pool.shape;
  const declared = Object.keys(pool.shape?.resources ?? {}).length > 0;
  const defined = pool.origin !== "ORIGIN_NODES";
  const duration = (value: Duration | undefined) =>
    defined && value ? formatDuration(durationToMs(value)) : undefined;
  const amounts = [
    headroom?.chunks && plural(headroom.chunks, "chunk"),
    headroom?.percent && `${headroom.percent}% of requests`,
  ];
  const facts = fields({
    Name: pool.name,
    "Defined by": DEFINERS[pool.origin],
    Selector: pool.selector,
    Nodes: status && describeNodes(status),
    Pods:
      status &&
      `${status.scheduledPods} scheduled${status.queuedPods ? `, ${status.queuedPods} waiting that list it` : ""}`,
    [declared ? "Shape" : "Usual node"]: exactly(shape?.resources),
    Labels: labelList(pool.shape?.labels).join(", "),
    Taints: describeTaints(shape?.taints),
    "Machine types": pool.machineTypes.join(", "),
    Size: describeSize(pool),
    Resized: timestamp(pool.resizeTime),
    Idle: rules && `from ${rules.minIdle} to ${rules.maxIdle ?? rules.minIdle}`,
    Step: rules && rules.minScaleUpStep > 1 ? rules.minScaleUpStep : undefined,
    Headroom:
      headroom &&
      `${amounts.filter(Boolean).join(" or ") || "none"}, in chunks of ${exactly(headroom.chunk)}`,
    Target: target && [target.kind, target.namespace, target.name].filter(Boolean).join("/"),
    "Auto-scaling": rules && (rules.autoScaling ? "on" : "off"),
    "Boot within": duration(pool.bootstrapTimeout),
    "Cool-down": duration(pool.coolDown),
    Etag: defined ? pool.etag : undefined,
  });
  const uses = usesOf(status?.total, status?.active?.free);
  return sections(facts, uses.length > 0 && table(USE_HEADER, uses.map(useRow)));
}

function describeStranded({ free, stranded, usualPods, nodes }: GetStrandedResponse): string {
  const [whole, part] = [vectorOf(free), vectorOf(stranded)];
  const lines = inOrder(part.keys())
    .filter((name) => name !== "pods" && amountOf(part, name) > 0n)
    .map(
      (name) =>
        `${name}: ${short(name, amountOf(part, name))}, ${percentOf(amountOf(part, name), amountOf(whole, name))} of what is free`,
    );
  const usual = usualPods
    .slice(0, MOST_USUAL_PODS)
    .map(({ pods, requests }) => `${plural(pods, "pod")} of ${exactly(requests) || "no requests"}`);
  const heading = `Stranded on ${plural(nodes.length, "node")}, where the pool's usual pods cannot use it:`;
  return lines.length === 0
    ? ""
    : `${listing(heading, lines)}\n${listing("Its commonest pods:", usual)}`;
}

function describeSizing({ sizing, unclaimed }: GetSizingResponse): string {
  if (!sizing) return "";
  const heading = `The pool ${describeAdvice(sizing) ?? `should stay at size ${sizing.currentSize}`}`;
  const { blocker } = sizing;
  const reasons = sizing.reasons.map(({ message }) => message);
  // A cool-down is told node by node, below.
  const held = blocker && blocker.reason !== "COOL_DOWN" && blocker.message;
  const need = ({ kind, ref, count, message }: Unmet): string =>
    `${ref || inWords(kind)}${count > 1 ? ` (${count})` : ""}: ${message}`;
  return sections(
    listing(`${heading}:`, reasons) || `${heading}.`,
    held && printable(`It is not being resized: ${held}`),
    listing("No room, even then, for:", some(sizing.unmet.map(need))),
    listing("Waiting, and right for no pool:", some(unclaimed.map(need))),
    listing(
      "Idle nodes:",
      some(sizing.idleNodes.map(({ node, message }) => `${node}: ${message}`)),
    ),
    describeUnmodelled(sizing.unmodelled),
  );
}

function some(lines: readonly string[]): readonly string[] {
  return lines.length > MOST_LINES
    ? [...lines.slice(0, MOST_LINES), "(and more: -o json lists them)"]
    : lines;
}

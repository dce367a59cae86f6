import type { Blocker } from "@paddock/api/common";
import type { Resource } from "@paddock/api/leasing";
import type { HoldPhase, Node } from "@paddock/api/maintenance";
import { collect, PAGE_SIZE, pages, unlessMissing } from "@paddock/client/calls";
import { codeOf } from "@paddock/runtime/errors";
import { CLAIM_OWNERS } from "@paddock/runtime/names";
import { enumInWords } from "@paddock/words";
import { describeLimits } from "@paddock/words/maintenance";
import { type Finding, isDenial, orMiss } from "../chain.ts";
import type { Services } from "../services.ts";
import { holderOf } from "./leases.ts";

const UNDER_WAY: HoldPhase[] = [
  "HOLD_PHASE_WAITING",
  "HOLD_PHASE_DRAINING",
  "HOLD_PHASE_DRAINED",
  "HOLD_PHASE_VERIFYING",
  "HOLD_PHASE_QUARANTINED",
  "HOLD_PHASE_RETURNING",
];

/** Three services know a node, and a deployment may have any of them. */
export async function lookAtNode(
  { maintenance, capacity, leasing }: Services,
  name: string,
): Promise<Finding | undefined> {
  const outages = new Map<string, Error>();
  const ask = <Reply>(service: string, call: Promise<Reply>): Promise<Reply | undefined> =>
    unlessMissing(call).catch((error: unknown) => {
      if (!(error instanceof Error) || codeOf(error) === undefined) throw error;
      if (codeOf(error) !== "UNIMPLEMENTED") outages.set(service, error);
      return undefined;
    });
  const [kept, counted, leased] = await Promise.all([
    ask("maintenance", maintenance.explainNode({ name })).then((reply) => reply?.node),
    ask("capacity", capacity.getNode({ name })).then((reply) => reply?.node),
    ask("leasing", leasing.getResource({ name })).then((reply) => reply?.resource),
  ]);
  if (!kept && !counted && !leased) {
    const [outage] = outages.values();
    if (outage) throw outage;
    return undefined;
  }

  const facts = [
    counted && `is ${enumInWords(counted.nodeClass, "NODE_CLASS")} in pool ${counted.pool}`,
    kept && maintenanceOf(kept),
    leased && `is ${leased.state} as a ${leased.type}`,
    ...Array.from(outages, ([service, error]) =>
      isDenial(error) ? `you may not ask ${service}` : `${service} could not be asked`,
    ),
  ];
  const blockers = blockersOf(kept?.blockers ?? [], leased);
  return { summary: facts.filter(Boolean).join("; "), blockers };
}

/** Maintenance hears of a change of holder seconds late, so leasing's word on that counts. */
export function blockersOf(ofMaintenance: readonly Blocker[], leased?: Resource): Blocker[] {
  if (!leased) return [...ofMaintenance];
  const holder = holderOf(leased);
  const others = ofMaintenance.filter(({ reason }) => reason !== "RESOURCE_HELD");
  // Maintenance's own claim would only lead back to this node.
  if (holder && leased.owner !== CLAIM_OWNERS.maintenance) return [holder, ...others];
  const ofLeasing = holder ?? leased.blocker;
  return others.length === 0 && ofLeasing ? [ofLeasing] : others;
}

function maintenanceOf({ state, holds, ready }: Node): string {
  const phases = holds.map(
    ({ phase, request }) => `${enumInWords(phase, "HOLD_PHASE")} in request/${request}`,
  );
  if (phases.length > 0) return `is ${phases.join(", and ")}`;
  if (state === "NODE_STATE_MAINTENANCE_REQUIRED") return "needs maintenance";
  return state === "NODE_STATE_IN_MAINTENANCE"
    ? "is in maintenance"
    : `needs no maintenance${ready ? "" : ", but is not ready"}`;
}

export async function lookAtRequest(
  { maintenance }: Services,
  id: string,
): Promise<Finding | undefined> {
  const request = (await unlessMissing(maintenance.getRequest({ id })))?.request;
  if (!request) return undefined;
  const { owner, reason, state, progress, blocker } = request;
  const holds = await orMiss("the list of its nodes", holdsOf(maintenance, id));
  const done = `${progress?.succeeded} of ${progress?.total} nodes done`;
  const summary = `of ${owner} (${reason}) is ${enumInWords(state, "REQUEST_STATE")}, with ${done}`;
  return { summary, blockers: blocker ? [blocker, ...holds] : holds };
}

async function holdsOf(maintenance: Services["maintenance"], request: string): Promise<Blocker[]> {
  const holds = await collect(
    pages(maintenance.listHolds, { request, phases: UNDER_WAY, pageSize: PAGE_SIZE }),
    (page) => page.holds,
  );
  return holds.map(({ node, phase }) => ({
    reason: phase.replace("HOLD_PHASE_", ""),
    message: `${node} is ${enumInWords(phase, "HOLD_PHASE")}`,
    ref: `node/${node}`,
  }));
}

/** `key` is a budget's name, or NAME/VALUE for one of its domains. */
export async function lookAtBudget(
  { maintenance }: Services,
  key: string,
): Promise<Finding | undefined> {
  const [name, domain] = key.split("/");
  const budgets = await collect(
    pages(maintenance.listBudgets, { pageSize: PAGE_SIZE }),
    (page) => page.budgets,
  );
  const budget = budgets.find((each) => each.name === name);
  if (!budget) return undefined;
  const within = domain && budget.groupBy && `${budget.groupBy}=${domain}`;
  const selector = [budget.selector, within].filter(Boolean).join(",");
  const blockers = await orMiss("the list of its nodes", unavailableIn(maintenance, selector));
  return { summary: `allows ${describeLimits(budget)}`, blockers };
}

async function unavailableIn(
  maintenance: Services["maintenance"],
  selector: string,
): Promise<Blocker[]> {
  const nodes = await collect(
    pages(maintenance.listNodes, { selector, omitIdle: true, pageSize: PAGE_SIZE }),
    (page) => page.nodes,
  );
  return nodes.flatMap((node) => {
    const how = node.slot
      ? "is out for maintenance"
      : node.cordoned
        ? "is cordoned"
        : !node.ready && "is not ready";
    return how
      ? [{ reason: "UNAVAILABLE", message: `${node.name} ${how}`, ref: `node/${node.name}` }]
      : [];
  });
}

import {
  Budget,
  GetFleetResponse,
  HistoryEntry,
  Hold,
  MaintenanceRequest,
  Node,
} from "@paddock/api/maintenance";
import { type MaintenanceClient, pages } from "@paddock/client";
import { collect, PAGE_SIZE } from "@paddock/client/calls";
import { UsageError } from "@paddock/runtime/errors";
import { plural, timestamp } from "@paddock/words";
import { describeCordon } from "@paddock/words/maintenance";
import { withPaddock } from "../shared/connect.ts";
import { type Cell, note, print, printable, table } from "../shared/output.ts";
import { allBudgets } from "./budgets.ts";
import { findRequest } from "./calls.ts";
import {
  budgetTable,
  describeFreeze,
  holdTable,
  requestFields,
  requestTable,
  word,
} from "./describe.ts";
import type { Options } from "./options.ts";

type StatusOptions = Options & { selector?: string; all?: boolean };

export async function status(idOrNode: string | undefined, options: StatusOptions): Promise<void> {
  if (idOrNode !== undefined && options.selector !== undefined) {
    throw new UsageError("give a request or --selector, not both");
  }
  await withPaddock(options, ({ maintenance }) =>
    idOrNode === undefined
      ? fleetStatus(maintenance, options)
      : requestStatus(maintenance, idOrNode, options),
  );
}

async function fleetStatus(
  maintenance: MaintenanceClient,
  { output, selector, all }: StatusOptions,
): Promise<void> {
  // A program, or someone who chose nodes by label, expects to get every one.
  const omitIdle = !all && selector === undefined && output === "table";
  const pageSize = PAGE_SIZE;
  const [fleet, budgets, requests, nodes] = await Promise.all([
    maintenance.getFleet({}),
    allBudgets(maintenance),
    collect(
      pages(maintenance.listRequests, { unfinished: true, pageSize }),
      (page) => page.requests,
    ),
    collect(pages(maintenance.listNodes, { selector, omitIdle, pageSize }), (page) => page.nodes),
  ]);
  const shown = omitIdle ? nodes.filter((node) => !isOnlyQueued(node)) : nodes;
  const value = output !== "table" && {
    fleet: GetFleetResponse.toJSON(fleet),
    budgets: budgets.map((budget) => Budget.toJSON(budget)),
    requests: requests.map((request) => MaintenanceRequest.toJSON(request)),
    nodes: nodes.map((node) => Node.toJSON(node)),
  };
  print(output, value, () =>
    [
      headlines(fleet).map(printable).join("\n"),
      ...(budgets.length > 0 ? [budgetTable(budgets)] : []),
      ...(requests.length > 0 ? [requestTable(requests)] : []),
      ...(shown.length > 0 ? [nodeTable(shown)] : []),
    ].join("\n\n"),
  );
}

/** A rollout's hundreds of such nodes would bury the few that are under way. */
function isOnlyQueued({ state, ready, cordoned, slot, problem, holds }: Node): boolean {
  const untouched = state === "NODE_STATE_OPERATIONAL" && ready && !cordoned && !slot && !problem;
  return untouched && holds.every(({ phase }) => phase === "HOLD_PHASE_QUEUED");
}

function headlines(fleet: GetFleetResponse): string[] {
  const { operational, maintenanceRequired, inMaintenance, freeze, alerts } = fleet;
  const total = plural(operational + maintenanceRequired + inMaintenance, "node");
  return [
    `${total}: ${operational} operational, ${maintenanceRequired} maintenance-required, ${inMaintenance} in-maintenance`,
    ...(freeze ? [`The fleet is ${describeFreeze(freeze)}`] : []),
    ...alerts.map(({ message }) => `Alert: ${message}`),
  ];
}

function nodeTable(nodes: readonly Node[]): string {
  const row = (node: Node): Cell[] => [
    node.name,
    word(node.state),
    node.ready ? "yes" : "no",
    describeCordon(node),
    node.profiles.map(({ name }) => name).join(","),
    node.holds.map(({ phase }) => word(phase)).join(","),
    node.problem ||
      node.holds.find(({ failure }) => failure)?.failure?.message ||
      node.blockers[0]?.message,
  ];
  return table(
    ["NODE", "STATE", "READY", "CORDONED", "PROFILES", "REQUESTS", "DETAIL"],
    nodes.map(row),
  );
}

async function requestStatus(
  maintenance: MaintenanceClient,
  idOrNode: string,
  { output }: Options,
): Promise<void> {
  const request = await findRequest(maintenance, idOrNode);
  const all = pages(maintenance.listHolds, { request: request.id, pageSize: PAGE_SIZE });
  const holds = await collect(all, (page) => page.holds);
  const value = {
    request: MaintenanceRequest.toJSON(request),
    holds: holds.map((hold) => Hold.toJSON(hold)),
  };
  print(output, value, () => `${requestFields(request)}\n\n${holdTable(holds)}`);
}

export async function list(options: Options & { owner?: string; limit: number }): Promise<void> {
  const { owner, limit } = options;
  const asked = { owner, pageSize: Math.min(limit + 1, PAGE_SIZE) };
  const found = await withPaddock(options, ({ maintenance }) =>
    collect(pages(maintenance.listRequests, asked), (page) => page.requests, limit + 1),
  );
  const requests = latest(found, limit);
  print(
    options.output,
    requests.map((request) => MaintenanceRequest.toJSON(request)),
    () => requestTable(requests),
  );
}

export async function history(
  node: string | undefined,
  options: Options & { request?: string; limit: number },
): Promise<void> {
  const { request, limit } = options;
  const asked = { node, request, pageSize: Math.min(limit + 1, PAGE_SIZE) };
  const found = await withPaddock(options, ({ maintenance }) =>
    collect(pages(maintenance.listHistory, asked), (page) => page.entries, limit + 1),
  );
  const entries = latest(found, limit).toReversed();
  const row = ({ type, time, event }: HistoryEntry): Cell[] => [
    timestamp(time),
    type,
    event?.node || event?.request?.id,
    event?.caller?.name,
    event?.summary,
  ];
  print(
    options.output,
    entries.map((entry) => HistoryEntry.toJSON(entry)),
    () => table(["TIME", "EVENT", "SUBJECT", "BY", "DETAIL"], entries.map(row), "No history."),
  );
}

function latest<Item>(newestFirst: Item[], limit: number): Item[] {
  if (newestFirst.length > limit) note(`These are the latest ${limit}: --limit shows more.`);
  return newestFirst.slice(0, limit);
}

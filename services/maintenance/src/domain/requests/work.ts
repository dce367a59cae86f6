// The requester's part: taking drained nodes in hand, and reporting on them.
import type { Cause } from "@paddock/runtime/cause";
import { type Actor, refuseStranger } from "./actor.ts";
import type { RequestBook, RequestTransaction } from "./book.ts";
import { recordFailure, unassign } from "./holds.ts";
import { isRefused, refuse, type Refused } from "./refusals.ts";
import { hasEnded, type Hold } from "./request.ts";
import { enter, settle } from "./settle.ts";

export interface Assigning {
  readonly request: string;
  readonly nodes: readonly string[];
  readonly worker: string;
}

/** Returns the holds that are now the worker's. */
export function assign(tx: RequestTransaction, assigning: Assigning, ttlMs: number): Hold[] {
  const { worker, request } = assigning;
  if (runsItself(tx.book, request)) return [];
  const assignment = { worker, expiresAtMs: tx.nowMs + ttlMs };
  const holds = holdsIn(tx.book, assigning)
    .filter((hold) => hold.phase === "drained" && (hold.assignment?.worker ?? worker) === worker)
    .map((hold) => ({ ...hold, assignment }));
  for (const hold of holds) tx.book.holds.put(hold);
  return holds;
}

export function giveUp(tx: RequestTransaction, assigning: Assigning): void {
  for (const hold of holdsIn(tx.book, assigning)) {
    if (hold.assignment?.worker === assigning.worker) unassign(tx, hold);
  }
}

function holdsIn(book: RequestBook, { request, nodes }: Assigning): Hold[] {
  return [...new Set(nodes)].flatMap((node) => book.get(request, node) ?? []);
}

/** How the work on a node ended. */
export interface Result extends Cause {
  readonly failure?: string | undefined;
}

export interface Report extends Result, Actor {
  readonly nodes: readonly string[];
  /** The request, or else the owner whose request it is. */
  readonly by: { readonly request: string } | { readonly owner: string };
  /** Must have each node assigned to it. Unset for a person, who overrules any worker. */
  readonly worker?: string | undefined;
}

export function complete(tx: RequestTransaction, report: Report): Hold[] | Refused {
  const found: Hold[] = [];
  for (const node of new Set(report.nodes)) {
    const hold = findHold(tx.book, node, report);
    if (isRefused(hold)) return hold;
    const stranger = refuseStranger(tx.book.requestOf(hold), report);
    if (stranger) return stranger;
    if (hold.phase === "drained" && runsItself(tx.book, hold.request)) return underWay(hold);
    if (!isReportable(hold) && !(hold.completion && report.failure === undefined)) {
      return notDrained(hold);
    }
    const { worker } = report;
    if (worker !== undefined && isReportable(hold) && hold.assignment?.worker !== worker) {
      return assignmentLost(hold, worker);
    }
    found.push(hold);
  }
  const holds = found.map((hold) => (isReportable(hold) ? concludeWork(tx, hold, report) : hold));
  for (const request of new Set(holds.map((hold) => hold.request))) settle(tx, request);
  return holds;
}

function isReportable({ phase }: Hold): boolean {
  return phase === "drained" || phase === "quarantined";
}

function runsItself({ requests }: RequestBook, id: string): boolean {
  return (requests.get(id)?.work?.runObjects ?? 0) > 0;
}

export function concludeWork(tx: RequestTransaction, hold: Hold, report: Result): Hold {
  const cause = { caller: report.caller, trace: report.trace };
  const { rollout, cancellation, work } = tx.book.requestOf(hold);
  if (report.failure === undefined) {
    const completion = { caller: cause.caller, atMs: tx.nowMs };
    const completed = { ...hold, completion, failure: undefined };
    if (!work?.verifyObjects || cancellation) return enter(tx, completed, "returning", cause);
    // A repair by hand is verified too, as a new attempt.
    const again = hold.phase === "quarantined" && { attempt: hold.attempt + 1, enteredAtMs: {} };
    return enter(tx, { ...completed, ...again }, "verifying", cause);
  }
  if (hold.phase === "quarantined") return hold;
  const phase = rollout.onFailure === "keep" && !cancellation ? "quarantined" : "returning";
  const failure = { reason: "WORK_FAILED", message: report.failure };
  return recordFailure(tx, hold, { failure, phase, cause });
}

/** A node that fails it stays out of service, whatever `onFailure` says. */
export function concludeVerification(
  tx: RequestTransaction,
  hold: Hold,
  message: string | undefined,
): Hold {
  if (message === undefined) return enter(tx, hold, "returning");
  const failure = { reason: "VERIFICATION_FAILED", message };
  return recordFailure(tx, { ...hold, completion: undefined }, { failure, phase: "quarantined" });
}

function findHold(book: RequestBook, node: string, { by }: Report): Hold | Refused {
  if ("request" in by) {
    const message = `request ${by.request} does not include node ${node}`;
    return book.get(by.request, node) ?? refuse("HOLD_NOT_FOUND", message, { node });
  }
  const holds = book.holdsOn(node).filter((hold) => !hasEnded(hold));
  const own = holds.filter((hold) => book.requestOf(hold).owner === by.owner);
  const ready = own.filter(isReportable);
  if (ready.length > 1) {
    const message = `${ready.length} requests of ${by.owner} hold node ${node}: name one of ${listed(book, ready)}`;
    return refuse("AMBIGUOUS_REQUEST", message, { node });
  }
  const others = holds.length > 0 ? `; to complete another's, name it: ${listed(book, holds)}` : "";
  const message = `no request of ${by.owner} holds node ${node}${others}`;
  return ready[0] ?? own[0] ?? refuse("HOLD_NOT_FOUND", message, { node });
}

/** An error travels in trailers, so it names only a few. */
function listed(book: RequestBook, holds: readonly Hold[]): string {
  const shown = holds.slice(0, 5).map((hold) => {
    const { id, owner, reason } = book.requestOf(hold);
    return `${id} (${owner}: ${reason.slice(0, 60)})`;
  });
  return [...shown, ...(holds.length > shown.length ? ["and more"] : [])].join(", ");
}

function underWay({ node, request }: Hold): Refused {
  const message = `request ${request} runs its own bundle on node ${node}: wait for that, or cancel the request`;
  return refuse("WORK_UNDER_WAY", message, { node, request });
}

function assignmentLost({ node, request, assignment }: Hold, worker: string): Refused {
  const now = assignment ? `${assignment.worker} has it now` : "its assignment has lapsed";
  const message = `node ${node} is not assigned to ${worker}: ${now}`;
  return refuse("ASSIGNMENT_LOST", message, { node, request });
}

function notDrained({ node, request, phase }: Hold): Refused {
  const advice = `\`paddock maintenance explain ${node}\` says more`;
  const message = `node ${node} is ${phase} in request ${request}, not drained: ${advice}`;
  return refuse("NODE_NOT_DRAINED", message, { node, request });
}

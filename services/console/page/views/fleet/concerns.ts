// What needs attention, from all that the services report.
import type { Freshness, Sizing } from "@paddock/api/capacity";
import type { GetFleetResponse, MaintenanceRequest, Node } from "@paddock/api/maintenance";
import { plural } from "@paddock/words";
import type { CallError, Query } from "../../api/index.ts";
import { href, hrefOfRef } from "../../router.ts";
import type { Types } from "../leases/data.ts";
import { warningsOf } from "../leases/warnings.ts";
import type { Cell } from "./cells.ts";

/** Past this many, broken nodes are one line, so that they do not hide everything else. */
const MOST_NAMED = 3;

export interface Concern {
  /** `bad`: something has failed. `warn`: it is stopped, or needs a decision. `info`: it waits. */
  readonly tone: "bad" | "warn" | "info";
  readonly title: string;
  readonly detail?: string;
  readonly since?: Date;
  readonly href: string;
}

export interface Reports {
  readonly cells: readonly Cell[];
  readonly kept: readonly Node[];
  readonly leasing?: Types;
  readonly maintenance?: GetFleetResponse & { stopped: readonly MaintenanceRequest[] };
  readonly freshness?: Freshness;
  readonly sizings: readonly Sizing[];
  /** How each service's report was come by, under the service's title. */
  readonly queries: Readonly<Record<string, Query<unknown>>>;
}

/** The gravest first. */
export function concernsOf(reports: Reports): Concern[] {
  const all = [
    ...ofUnread(reports),
    ...ofNodes(reports),
    ...ofCapacity(reports),
    ...ofLeasing(reports),
    ...ofMaintenance(reports),
  ];
  return ["bad", "warn", "info"].flatMap((tone) => all.filter((concern) => concern.tone === tone));
}

export function isAbsent({ code }: CallError): boolean {
  return code === "UNIMPLEMENTED";
}

/** A report that is missing would otherwise look like one with nothing to say. */
function* ofUnread({ queries }: Reports): Generator<Concern> {
  for (const [service, { data, error }] of Object.entries(queries)) {
    if (data || !error || isAbsent(error) || error.code === "PERMISSION_DENIED") continue;
    const title = `${service} could not be read`;
    const view = service === "Leasing" ? "leases" : service.toLowerCase();
    yield { tone: "warn", title, detail: error.message, href: href([view]) };
  }
}

function* ofNodes({ cells }: Reports): Generator<Concern> {
  const broken = cells.filter(({ status }) => status === "broken");
  if (broken.length > MOST_NAMED) {
    const detail = `${broken
      .slice(0, MOST_NAMED)
      .map(({ node }) => node.name)
      .join(", ")} and others`;
    yield {
      tone: "bad",
      title: `${broken.length} nodes are broken`,
      detail,
      href: href(["fleet"], { status: "broken" }),
    };
    return;
  }
  for (const { node, detail } of broken) {
    yield {
      tone: "bad",
      title: `${node.name} is broken`,
      detail,
      href: href(["fleet"], { node: node.name }),
    };
  }
}

function* ofCapacity({ freshness, sizings }: Reports): Generator<Concern> {
  if (freshness?.stale) {
    const { message: detail, staleTime: since } = freshness;
    yield {
      tone: "bad",
      title: "Capacity has lost touch with the cluster",
      detail,
      since,
      href: "/capacity",
    };
  }
  if (freshness?.problemCount) {
    const title = `Capacity could not read ${plural(freshness.problemCount, "object")}`;
    yield { tone: "warn", title, detail: "its figures leave them out", href: "/capacity" };
  }
  for (const { pool, currentSize, neededSize, blocker } of sizings) {
    if (!blocker || neededSize <= currentSize) continue;
    yield {
      tone: "warn",
      title: `Pool ${pool} cannot grow`,
      detail: blocker.message,
      href: href(["capacity", "pools", pool]),
    };
  }
}

function* ofLeasing({ leasing }: Reports): Generator<Concern> {
  if (!leasing) return;
  for (const detail of warningsOf(leasing))
    yield { tone: "warn", title: "Leasing", detail, href: "/leases" };
  for (const {
    type,
    pool,
    states,
    total,
    unavailable,
    waiting,
    oldestRequestTime,
  } of leasing.statuses) {
    // A quarantined node is among the broken ones.
    if (states.quarantined && !pool) {
      const title = `${plural(states.quarantined, `${type} resource`)} in quarantine`;
      const to = href(["leases", type], { tab: "resources", q: "quarantined" });
      yield { tone: "bad", title, detail: "a step keeps failing", href: to };
    }
    if (waiting > 0) {
      const title = `${plural(waiting, "request")} waiting for ${type}`;
      const free = (states.free ?? 0) - unavailable;
      const detail = free > 0 ? leasing.reasons.get(type) : `0 of ${total} free`;
      yield { tone: "info", title, detail, since: oldestRequestTime, href: href(["leases", type]) };
    }
  }
}

function* ofMaintenance({ maintenance, kept }: Reports): Generator<Concern> {
  const { freeze, alerts = [], stopped = [] } = maintenance ?? {};
  for (const { message, ref } of alerts) {
    yield {
      tone: "bad",
      title: "Maintenance needs a person",
      detail: message,
      href: hrefOfRef(ref) ?? "/maintenance",
    };
  }
  if (freeze) {
    yield {
      tone: "warn",
      title: "Maintenance is frozen",
      detail: freeze.reason,
      since: freeze.time,
      href: "/maintenance",
    };
  }
  for (const { id, reason, pause, owner, createTime } of stopped) {
    yield {
      tone: "warn",
      title: `Rollout “${reason}” ${pause ? "is paused" : "needs approval"}`,
      detail: pause?.message ?? `asked for by ${owner}`,
      since: pause?.time ?? createTime,
      href: href(["maintenance", "requests", id]),
    };
  }
  const held = kept.flatMap(({ holds }) => holds).filter(({ blocker }) => blocker);
  for (const { node, phase, blocker, phases } of held) {
    if (phase !== "HOLD_PHASE_WAITING" && phase !== "HOLD_PHASE_DRAINING") continue;
    const draining = phase === "HOLD_PHASE_DRAINING";
    yield {
      tone: draining ? "warn" : "info",
      title: draining ? `The drain of ${node} is held up` : `${node} is waiting for maintenance`,
      detail: blocker?.message,
      since: phases.at(-1)?.startTime,
      href: href(["fleet"], { node }),
    };
  }
}

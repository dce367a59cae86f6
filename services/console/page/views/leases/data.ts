// What the Leases and Fleet views read from leasing. Rows keep only what a list shows.
import type { GetFleetResponse, Lease, Resource, TypeStatus } from "@paddock/api/leasing";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { describeResources } from "@paddock/words/leasing";
import { api, type LiveEvent, smallPageFirst, useMirror, useQuery } from "../../api/index.ts";
import type { Change } from "../../api/replica.ts";

export interface ResourceRow extends Pick<
  Resource,
  "name" | "type" | "state" | "owner" | "leaseId" | "updateTime"
> {
  readonly labels: string;
  /** Why it failed, or what it waits for. */
  readonly remark?: string;
}

export interface LeaseRow extends Pick<
  Lease,
  | "id"
  | "owner"
  | "namespace"
  | "source"
  | "phase"
  | "createTime"
  | "grantTime"
  | "revocation"
  | "notice"
> {
  readonly what: string;
  readonly types: readonly string[];
}

export interface Types extends GetFleetResponse {
  readonly statuses: TypeStatus[];
  /** Why each type's oldest request waits. */
  readonly reasons: ReadonlyMap<string, string | undefined>;
}

const OLDEST_REQUESTS = { phases: ["LEASE_PHASE_WAITING"], pageSize: 200 } as const;

export function useTypes() {
  // A config file that is refused causes no event.
  return useQuery(readTypes, [], { watch: ["leasing"], everyMs: 30_000 });
}

/** Leasing's `waiting` leaves out requests that are over their quota, so those are counted here. */
async function readTypes(signal: AbortSignal): Promise<Types> {
  const [fleet, counted, queue] = await Promise.all([
    api.leasing.getFleet({}, { signal }),
    collect(
      pages(api.leasing.listTypeStatuses, { pageSize: PAGE_SIZE }, { signal }),
      (page) => page.statuses,
    ),
    api.leasing.listLeases(OLDEST_REQUESTS, { signal }).catch(() => undefined),
  ]);
  const wants = (queue?.leases ?? []).flatMap((lease) =>
    typesOf(lease).map((type) => ({ type, lease })),
  );
  const asked = Map.groupBy(wants, ({ type }) => type);
  const reasons = new Map(
    [...asked].map(([type, [first]]) => [type, first?.lease.queue?.blocker?.message]),
  );
  const statuses = counted.map((status) => ({
    ...status,
    waiting: Math.max(status.waiting, asked.get(status.type)?.length ?? 0),
  }));
  return { ...fleet, statuses, reasons };
}

/** The resources of these types. The type "" stands for all. */
export function useResources(types: readonly string[]) {
  const isWanted = ({ type }: Resource) => types.includes("") || types.includes(type);
  return useMirror<ResourceRow>(
    {
      service: "leasing",
      async *list(signal) {
        for (const type of types) {
          const all = smallPageFirst((page) =>
            api.leasing.listResources({ ...page, type }, { signal }),
          );
          for await (const { resources } of all) yield resources.map(resourceChange);
        }
      },
      changesIn(live) {
        const { metadata } = live;
        const { resource, lease } = bodyOf(live) ?? {};
        if (metadata?.type.endsWith(".resource.deleted")) return [[metadata.subject]];
        return (resource ? [resource] : (lease?.resources ?? []))
          .filter(isWanted)
          .map(resourceChange);
      },
    },
    [JSON.stringify(types)],
  );
}

/** The leases that hold a resource of this type, or of any. */
export function useHeld(type: string) {
  return useMirror<LeaseRow>(
    {
      service: "leasing",
      async *list(signal) {
        const filter = { type, phases: ["LEASE_PHASE_HELD"] } as const;
        const all = smallPageFirst((page) =>
          api.leasing.listLeases({ ...page, ...filter }, { signal }),
        );
        for await (const { leases } of all)
          yield leases.map((lease) => [lease.id, leaseRow(lease)]);
      },
      changesIn(live) {
        const lease = bodyOf(live)?.lease;
        if (!lease || lease.phase === "LEASE_PHASE_WAITING") return [];
        const row = leaseRow(lease);
        const belongs =
          row.phase === "LEASE_PHASE_HELD" && (type === "" || row.types.includes(type));
        return [belongs ? [row.id, row] : [row.id]];
      },
    },
    [type],
  );
}

/** The oldest requests. Events leave out positions and blockers, so this reads again. */
export function useQueue(type: string) {
  const request = { ...OLDEST_REQUESTS, type };
  return useQuery((signal) => api.leasing.listLeases(request, { signal }), [type], {
    watch: ["leasing"],
    everyMs: 10_000,
  });
}

/** Whether an event tells of that lease or resource. */
export function isAbout(subject: string, live: LiveEvent): boolean {
  const held = bodyOf(live)?.lease?.resources ?? [];
  return live.metadata?.subject === subject || held.some(({ name }) => name === subject);
}

function bodyOf(live: LiveEvent) {
  return live.service === "leasing" ? live.event : undefined;
}

function resourceChange(resource: Resource): Change<ResourceRow> {
  const { name, type, state, owner, leaseId, updateTime, failure, blocker } = resource;
  const labels = Object.entries(resource.labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(" ");
  const remark = failure?.message ?? blocker?.message;
  return [name, { name, type, state, owner, leaseId, updateTime, labels, remark }];
}

export function leaseRow(lease: Lease): LeaseRow {
  const { id, owner, namespace, source, phase, createTime, grantTime, revocation, notice } = lease;
  const types = typesOf(lease);
  const what = describeResources(lease);
  return {
    id,
    owner,
    namespace,
    source,
    phase,
    createTime,
    grantTime,
    revocation,
    notice,
    what,
    types,
  };
}

function typesOf({ resources, clauses }: Lease): string[] {
  const parts = resources.length > 0 ? resources : clauses;
  return [...new Set(parts.map(({ type }) => type))].filter(Boolean);
}

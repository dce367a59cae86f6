import type { Node } from "@paddock/api/capacity";
import type { TypeStatus } from "@paddock/api/leasing";
import type { Node as KeptNode } from "@paddock/api/maintenance";
import { collect, PAGE_SIZE, pages } from "@paddock/client/calls";
import { useMemo } from "preact/hooks";
import {
  api,
  type Mirror,
  type Query,
  smallPageFirst,
  useMirror,
  useQuery,
} from "../../api/index.ts";
import { useResources } from "../leases/data.ts";
import { type Cell, cellOf, type NodeRow } from "./cells.ts";

const ZONE_LABEL = "topology.kubernetes.io/zone";

export interface Nodes {
  readonly cells: Query<Mirror<Cell>>;
  /** Maintenance's view of those that are not simply in service. */
  readonly kept: readonly KeptNode[];
}

/** Every node, from capacity or else from maintenance, marked by whatever else is running. */
export function useNodes(types: readonly TypeStatus[]): Nodes {
  const counted = useCounted();
  const omitIdle = counted.error?.code !== "UNIMPLEMENTED";
  const kept = useQuery(
    (signal) =>
      collect(
        pages(api.maintenance.listNodes, { omitIdle, pageSize: PAGE_SIZE }, { signal }),
        ({ nodes }) => nodes,
      ),
    [omitIdle],
    { watch: ["maintenance"], everyMs: 15_000 },
  );
  const resources = useResources(types.filter(({ pool }) => pool).map(({ type }) => type));

  const cells = useMemo(() => {
    const nodes = omitIdle
      ? counted.data
      : kept.data && { items: kept.data.map(rowOfKept), complete: true };
    const keptByName = new Map(kept.data?.map((node) => [node.name, node]));
    const leasedByName = new Map(resources.data?.items.map((row) => [row.name, row]));
    return (
      nodes && {
        items: nodes.items.map((node) =>
          cellOf(node, keptByName.get(node.name), leasedByName.get(node.name)),
        ),
        complete:
          nodes.complete && (resources.data?.complete === true || resources.error !== undefined),
      }
    );
  }, [counted.data, kept.data, resources]);
  return {
    cells: { data: cells, error: (omitIdle ? counted : kept).error },
    kept: kept.data ?? [],
  };
}

function useCounted() {
  return useMirror<NodeRow>(
    {
      service: "capacity",
      async *list(signal) {
        for await (const { nodes } of smallPageFirst((page) =>
          api.capacity.listNodes(page, { signal }),
        )) {
          yield nodes.map((node) => [node.name, rowOf(node)]);
        }
      },
      changesIn(live) {
        const node = live.service === "capacity" && live.event?.node;
        if (!node) return [];
        return [
          live.metadata?.type.endsWith(".node.left") ? [node.name] : [node.name, rowOf(node)],
        ];
      },
    },
    [],
  );
}

export function rowOf(node: Node): NodeRow {
  const { name, pool, machineType, nodeClass, classReason, idle, pinnedFor } = node;
  const zone = node.labels[ZONE_LABEL] ?? "";
  return { name, pool, zone, machineType, nodeClass, classReason, idle, pinnedFor };
}

/** Maintenance knows neither pools nor pods. */
export function rowOfKept({ name, ready, cordoned }: KeptNode): NodeRow {
  const nodeClass = ready
    ? cordoned
      ? "NODE_CLASS_CORDONED"
      : "NODE_CLASS_ACTIVE"
    : "NODE_CLASS_BROKEN";
  const classReason = ready ? "" : "not ready";
  return {
    name,
    pool: "",
    zone: "",
    machineType: "",
    nodeClass,
    classReason,
    idle: true,
    pinnedFor: "",
  };
}

/** Totals, which are quick at any size. */
export function usePools() {
  const request = { view: "POOL_VIEW_BASIC", pageSize: PAGE_SIZE } as const;
  return useQuery((signal) => api.capacity.listPools(request, { signal }), [], {
    watch: ["capacity"],
    when: ({ metadata }) => !metadata?.type.includes(".claim."),
    everyMs: 10_000,
  });
}

export function useMaintenance() {
  return useQuery(
    async (signal) => {
      const [fleet, { requests }] = await Promise.all([
        api.maintenance.getFleet({}, { signal }),
        api.maintenance.listRequests({ unfinished: true, pageSize: PAGE_SIZE }, { signal }),
      ]);
      const stopped = requests.filter(
        ({ state }) => state === "REQUEST_STATE_UNAPPROVED" || state === "REQUEST_STATE_PAUSED",
      );
      return { ...fleet, stopped };
    },
    [],
    { watch: ["maintenance"], everyMs: 30_000 },
  );
}

/** Sizing simulates the pool, so it is asked for only where there are rules, and seldom. */
export function useSizings(pools: readonly string[]) {
  return useQuery(
    async (signal) => {
      const sizings = [];
      for (const pool of pools)
        sizings.push((await api.capacity.getSizing({ pool }, { signal })).sizing);
      return sizings.filter((sizing) => sizing !== undefined);
    },
    [JSON.stringify(pools)],
    {
      watch: ["capacity"],
      when: ({ metadata }) => metadata?.type.includes(".pool.") ?? false,
      everyMs: 60_000,
    },
  );
}

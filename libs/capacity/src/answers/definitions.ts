import type * as api from "@paddock/api/capacity";
import { formatVector } from "@paddock/resources";
import type { CapacityGroup, MachineType } from "../pool.ts";
import type { Usage } from "../reservations.ts";
import { definitionEtag } from "./etags.ts";
import { pageOf } from "./pages.ts";
import { freshnessOf, problemsOf, type View } from "./view.ts";

export function listMachineTypes(
  view: View,
  request: api.ListMachineTypesRequest,
): api.ListMachineTypesResponse {
  const all = view.snapshot.machineTypes.values();
  const { items, nextPageToken } = pageOf(request, "machine types", all, ({ name }) => name);
  const machineTypes = items.map((each) => machineTypeMessage(each, view.originOf(each)));
  return { machineTypes, nextPageToken, cursor: view.cursor };
}

export function listReservations(
  view: View,
  request: api.ListReservationsRequest,
): api.ListReservationsResponse {
  const { pool } = request;
  const wanted = view.snapshot.groups.filter((group) => pool === "" || group.pool === pool);
  const keyOf = (group: CapacityGroup): string => `${group.pool}\t${group.name}`;
  const { items, nextPageToken } = pageOf(request, ["reservations", pool], wanted, keyOf);
  const reservations = items.map((each) => reservationMessage(each, view.originOf(each)));
  return { reservations, nextPageToken, cursor: view.cursor };
}

export function getReservationUsage(
  view: View,
  request: api.GetReservationUsageRequest,
): api.GetReservationUsageResponse {
  const { pool, activeOnly } = request;
  const { groups, buffer, elastic, trough } = view.snapshot.pool(pool).reservations({ activeOnly });
  const { items, nextPageToken } = pageOf(request, ["groups", pool], groups, ([name]) => name);
  return {
    reservations: items.map(([name, usage]) => ({
      name,
      usage: usageMessage(usage),
      inBuffer: formatVector(usage.inBuffer),
      inElastic: formatVector(usage.inElastic),
    })),
    nextPageToken,
    buffer: usageMessage(buffer),
    elastic: usageMessage(elastic),
    preemptible: formatVector(trough),
    freshness: freshnessOf(view),
  };
}

export function listProblems(
  view: View,
  request: api.ListProblemsRequest,
): api.ListProblemsResponse {
  const keyOf = ({ kind, name }: api.Problem): string => `${kind}\t${name}`;
  const { items, nextPageToken } = pageOf(request, "problems", problemsOf(view), keyOf);
  return { problems: items, nextPageToken, freshness: freshnessOf(view) };
}

export function machineTypeMessage(machine: MachineType, origin: api.Origin): api.MachineType {
  const { name, resources, labels } = machine;
  return {
    name,
    resources: formatVector(resources),
    labels,
    origin,
    etag: definitionEtag(machine),
  };
}

export function reservationMessage(group: CapacityGroup, origin: api.Origin): api.Reservation {
  const { pool, name, count } = group;
  const resources = formatVector(group.resources);
  return { pool, name, resources, count, origin, etag: definitionEtag(group) };
}

function usageMessage({ reserved, allocated, unallocated, overAllocation }: Usage): api.Usage {
  return {
    reserved: formatVector(reserved),
    allocated: formatVector(allocated),
    unallocated: formatVector(unallocated),
    overAllocated: formatVector(overAllocation),
  };
}

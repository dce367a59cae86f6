import { EventMetadata } from "@paddock/api/common";
import { LeasingEvent } from "@paddock/api/leasing";
import { MaintenanceEvent } from "@paddock/api/maintenance";
import { expect, test } from "vitest";
import { entryOf, merged } from "./entry.ts";

function entry(service, sequence, timeMs = sequence) {
  const metadata = EventMetadata.create({
    id: `1-${sequence}`,
    type: `paddock.${service}.v1.hold.drained`,
    subject: "gpu-1",
    sequence,
    time: new Date(timeMs),
    traceparent: "00-abc-def-01",
  });
  return entryOf({ service, metadata, event: MaintenanceEvent.create({ summary: "is drained" }) });
}

const keysOf = (entries) => entries.map(({ key }) => key);

test("an event names its subject's kind and its trace", () => {
  expect(entry("maintenance", 1)).toMatchObject({
    type: "hold.drained",
    ref: "node/gpu-1",
    details: "is drained",
    traceId: "abc",
  });
});

test("a dynamic type's event leads to its type", () => {
  const type = "paddock.leasing.v1.dynamic_type.created";
  const metadata = EventMetadata.create({ type, subject: "cluster" });
  const live = { service: "leasing", metadata, event: LeasingEvent.create() } as const;
  expect(entryOf(live).ref).toBe("type/cluster");
});

test("an event that comes twice is kept once, and those of one moment keep their order", () => {
  const [first, second] = [entry("quota", 1, 5), entry("quota", 2, 5)];
  expect(keysOf(merged([first], [second, entry("quota", 1, 5)], 10))).toEqual([
    "quota-1-2",
    "quota-1-1",
  ]);
});

test("a busy service loses its oldest events, and pushes out no other's", () => {
  const busy = [2, 3, 4].map((sequence) => entry("leasing", sequence));
  expect(keysOf(merged([entry("quota", 1)], busy, 2))).toEqual([
    "leasing-1-4",
    "leasing-1-3",
    "quota-1-1",
  ]);
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { recordedReleases } from "../../scripts/release/folders.ts";
import { unexcused } from "./corrections.ts";
import { surfaceOfToday } from "./surface/index.ts";
import { Surface, SURFACE_FILE } from "./surface/surface.ts";

let today: Surface;

beforeAll(async () => {
  today = await surfaceOfToday();
}, 300_000);

test.each(recordedReleases())("a program written for $version still works", ({ dir }) => {
  const released = Surface.parse(readFileSync(join(dir, SURFACE_FILE), "utf8"));
  expect(unexcused(today.breaksOf(released))).toEqual([]);
});

test.each([
  "module paddock/dag",
  "sdk paddock:connect(1)",
  "sdk paddock/dag:buildPlan(1)",
  "sdk paddock/capacity:definePool(1)",
  "command paddock serve --data-dir",
  "variable PADDOCK_FENCING_TOKEN",
  "event paddock.leasing.v1.lease.granted",
  "event header ce-sequence",
  "reason LEASE_NOT_FOUND",
  "rpc paddock.leasing.v1.LeasingService.AcquireLease",
  "role viewer",
  "config leasing $.resources[].names",
  "config maintenance $.profiles[].name",
  "chart $.database",
  "crd subnamespaceanchors.hnc.x-k8s.io/v1alpha2 $.spec",
  "key paddock.dev/ready-when",
  "listener boskos",
  "route boskos POST /acquire",
  "metric boskos_resources",
])("the loss of %s would be named", (subject) => {
  const lines = today.toString().split("\n");
  const without = Surface.parse(lines.filter((line) => line.split("\t")[0] !== subject).join("\n"));
  expect(without.breaksOf(today)).toEqual([`${subject}: is gone`]);
});

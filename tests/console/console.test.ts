// Drives Chromium through the console of a real sandbox. Each part leaves the fleet as it found it.
import { afterEach, beforeAll, describe, expect } from "vitest";
import { browserErrors, setScene } from "./scene.ts";

beforeAll(setScene);
afterEach(() => expect(browserErrors.splice(0), "the browser's errors").toEqual([]));

describe("shell", async () => {
  await import("./views/shell.ts");
});
describe("fleet", async () => {
  await import("./views/fleet.ts");
});
describe("leases", async () => {
  await import("./views/leases.ts");
});
describe("maintenance", async () => {
  await import("./views/maintenance.ts");
});
describe("capacity", async () => {
  await import("./views/capacity.ts");
});
describe("graphs", async () => {
  await import("./views/graphs.ts");
});
describe("quota", async () => {
  await import("./views/quota.ts");
});
describe("events", async () => {
  await import("./views/events.ts");
});

import { once } from "node:events";
import { createServer } from "node:net";
import { cleanUp, eventually, freePortBase, ManualClock } from "@paddock/testing";
import { Status } from "nice-grpc";
import { describe, expect, test, vi } from "vitest";
import { echo, failure, gate, get, service, start } from "../test/harness.ts";
import { OperatorError } from "./errors.ts";
import { setting } from "./settings.ts";

const [SERVING, NOT_SERVING, SERVICE_UNKNOWN] = [1, 2, 3];

const web = (listener = (_request, response) => response.end("hello")) =>
  service("web", (runtime) => runtime.listen("site", 1, listener));

describe("starting", () => {
  test("serves on ports from the base", async () => {
    const base = await freePortBase();
    const { addresses, admin } = await start([web()], { flags: { portBase: `${base}` } });
    expect(addresses).toEqual({
      grpc: `127.0.0.1:${base}`,
      site: `http://127.0.0.1:${base + 1}`,
      admin: `http://127.0.0.1:${base + 2}`,
    });
    expect(await get(addresses.site!)).toEqual({ status: 200, body: "hello" });
    expect((await admin("/readyz?verbose")).status).toBe(200);
    expect((await admin("/")).status).toBe(404);
    expect((await get(`${addresses.admin}/healthz`, { method: "POST" })).status).toBe(405);
  });

  test("gives each service its settings, or reports the problems of all", async () => {
    const started = vi.fn(async (_runtime, _own) => {});
    const services = ["a", "b"].map((name) => ({
      name,
      settings: { [`${name}Count`]: setting.integer("how many") },
      start: started,
    }));
    await expect(
      start(services, { flags: { aCount: "x", logLevel: "x" }, env: { PADDOCK_B_COUNT: "x" } }),
    ).rejects.toThrow(/PADDOCK_B_COUNT.*\n--a-count.*\n--log-level/);
    await start(services, { flags: { aCount: "1" }, env: { PADDOCK_B_COUNT: "2" } });
    expect(started.mock.calls.map(([, own]) => own)).toEqual([{ aCount: 1 }, { bCount: 2 }]);
  });

  test("is alive but not ready while a service starts", async () => {
    const base = await freePortBase();
    const loaded = gate();
    const slow = service("slow", () => loaded.opened);
    const starting = start([web(), slow], { flags: { portBase: `${base}` } });
    const admin = (path) => get(`http://127.0.0.1:${base + 2}${path}`);
    expect(await eventually(() => admin("/readyz"))).toEqual({ status: 503, body: "starting\n" });
    expect((await admin("/healthz")).status).toBe(200);
    expect((await admin("/metrics")).body).toContain("process_cpu_seconds_total");
    await expect(get(`http://127.0.0.1:${base + 1}`)).rejects.toThrow("fetch failed");
    loaded.open();
    await starting;
  });

  test.each([
    { offset: 0, starts: 0 },
    { offset: 1, starts: 1 },
    { offset: 2, starts: 0 },
  ])("names a taken port at offset $offset, and keeps no other", async ({ offset, starts }) => {
    const base = await freePortBase();
    const options = { flags: { portBase: `${base}` } };
    const squatter = createServer().listen(base + offset, "127.0.0.1");
    cleanUp(() => void squatter.close());
    await once(squatter, "listening");
    const wire = vi.fn();
    const error = await start([service("data", wire), web()], options).catch((caught) => caught);
    expect(error).toBeInstanceOf(OperatorError);
    expect(error.message).toMatch(new RegExp(`^port ${base + offset} is in use: .*--port-base$`));
    expect(wire).toHaveBeenCalledTimes(starts);
    await once(squatter.close(), "close");
    await start([web()], options);
  });

  test("stops what had started when a service fails", async () => {
    const closed: string[] = [];
    const good = service("good", (runtime) => runtime.onStop(() => void closed.push("good")));
    const bad = service("bad", (runtime) => {
      runtime.onStop(() => void closed.push("bad"));
      throw new OperatorError("no config");
    });
    await expect(start([good, bad])).rejects.toThrow("no config");
    expect(closed).toEqual(["bad", "good"]);
  });

  test("refuses a service that is named twice", async () => {
    await expect(start([echo(), echo()])).rejects.toThrow("echo is named twice");
  });

  test.each([0, 2, 20, -1])("refuses a listener at offset %d", async (offset) => {
    const stray = service("web", (runtime) => runtime.listen("site", offset, () => {}));
    await expect(start([stray])).rejects.toThrow("needs a free port offset");
  });
});

test("an HTTP listener that throws answers 500", async () => {
  const { addresses, logs } = await start([web(() => JSON.parse("{"))]);
  expect((await get(addresses.site!)).status).toBe(500);
  expect(logs.at(-1)).toMatchObject({ level: "error", service: "web" });
});

test("health follows the checks, for the process and for each service", async () => {
  const clock = new ManualClock();
  let problem: string | undefined = "no database";
  const other = service("other", (runtime) => runtime.readyWhen(() => problem));
  const { health, admin } = await start([echo(), other], { clock });
  expect(await admin("/readyz")).toEqual({ status: 503, body: "other: no database\n" });
  expect(await health.check({ service: "" })).toEqual({ status: NOT_SERVING });
  expect(await health.check({ service: "test.Echo" })).toEqual({ status: SERVING });
  expect((await failure(health.check({ service: "nope" }))).code).toBe(Status.NOT_FOUND);

  const watch = health.watch({ service: "" })[Symbol.asyncIterator]();
  expect((await watch.next()).value).toEqual({ status: NOT_SERVING });
  problem = undefined;
  clock.advance(1000);
  expect((await watch.next()).value).toEqual({ status: SERVING });
  expect((await admin("/readyz")).status).toBe(200);

  const unknown = health.watch({ service: "nope" })[Symbol.asyncIterator]();
  expect((await unknown.next()).value).toEqual({ status: SERVICE_UNKNOWN });
});

test("a loop that throws restarts after a growing pause, and one that returns does not", async () => {
  const clock = new ManualClock();
  let runs = 0;
  const flaky = service("flaky", (runtime) =>
    runtime.run("sweep", async () => {
      if (++runs < 3) throw new Error("not yet");
    }),
  );
  const { logs, stop } = await start([flaky], { clock });
  for (const pauseMs of [100, 200]) {
    await eventually(() => expect(clock.pendingTimers).toBe(1));
    clock.advance(pauseMs);
  }
  await eventually(() => expect(runs).toBe(3));
  expect(clock.pendingTimers).toBe(0);
  await stop();
  expect(logs.filter(({ level }) => level === "error")).toMatchObject([
    { loop: "sweep", pauseMs: 100 },
    { loop: "sweep", pauseMs: 200 },
  ]);
});

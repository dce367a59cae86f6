import { once } from "node:events";
import { connect } from "node:net";
import { eventually } from "@paddock/testing";
import { Status } from "nice-grpc";
import { expect, test, vi } from "vitest";
import { all, echo, failure, gate, get, service, start } from "../test/harness.ts";

const problems = (logs) => logs.filter(({ level }) => level !== "info").map(({ msg }) => msg);

test.each([
  ["returns", (signal) => once(signal, "abort")],
  ["throws the reason", (signal) => once(signal, "abort").then(() => signal.throwIfAborted())],
  ["throws an AbortError", (signal) => once(new EventTarget(), "never", { signal })],
])("streams end as SHUTTING_DOWN when the handler %s", async (_how, wait) => {
  const signals: AbortSignal[] = [];
  const { client, stop, logs } = await start([
    echo({
      async *follow(_request, { signal }) {
        yield {};
        signals.push(signal);
        await wait(signal);
      },
    }),
  ]);
  const streams = Array.from({ length: 150 }, () => failure(all(client.follow({}))));
  await eventually(() => expect(signals).toHaveLength(streams.length));
  await stop();
  for (const error of await Promise.all(streams)) {
    expect(error).toMatchObject({ code: Status.UNAVAILABLE, extra: [{ reason: "SHUTTING_DOWN" }] });
  }
  expect(signals[0]?.reason).toMatchObject({ status: "UNAVAILABLE", reason: "SHUTTING_DOWN" });
  expect(problems(logs)).toEqual([]);
});

test("finishes calls, then stops loops, then closes, latest first", async () => {
  const steps: string[] = [];
  const slow = gate();
  let inFlight = 0;
  const work = async () => {
    inFlight++;
    await slow.opened;
    steps.push("call");
  };
  const worker = service("worker", (runtime) => {
    runtime.listen("site", 1, (_request, response) => void work().then(() => response.end("done")));
    runtime.run("sweep", async (signal) => {
      await once(signal, "abort");
      steps.push("loop");
    });
    runtime.onStop(() => void steps.push("first"));
    runtime.onStop(async () => void steps.push("second"));
  });
  const { client, addresses, admin, stop, logs } = await start([
    echo({ ask: (_request, call) => work().then(() => ({ aborted: call.signal.aborted })) }),
    worker,
  ]);
  const answers = Promise.all([client.ask({}), get(addresses.site!)]);
  await eventually(() => expect(inFlight).toBe(2));

  const stopped = stop();
  expect(await admin("/readyz")).toEqual({ status: 503, body: "shutting down\n" });
  await expect(client.ask({})).rejects.toMatchObject({ code: Status.UNAVAILABLE });
  expect(steps).toEqual([]);
  slow.open();
  expect(await answers).toEqual([{ aborted: true }, { status: 200, body: "done" }]);
  await Promise.all([stopped, stop()]);
  expect(steps).toEqual(["call", "call", "loop", "second", "first"]);
  expect(problems(logs)).toEqual([]);
  await expect(admin("/healthz")).rejects.toThrow("fetch failed");
});

test("a health watcher hears of the shutdown", async () => {
  const { health, stop } = await start([]);
  const watch = health.watch({ service: "" })[Symbol.asyncIterator]();
  expect((await watch.next()).value).toEqual({ status: 1 });
  await stop();
  expect((await watch.next()).value).toEqual({ status: 2 });
  await expect(watch.next()).rejects.toMatchObject({ code: Status.UNAVAILABLE });
});

test("an HTTP connection that has sent nothing does not hold it up", async () => {
  const web = service("web", (runtime) =>
    runtime.listen("site", 1, (_, response) => response.end()),
  );
  const { addresses, stop, logs } = await start([web]);
  const silent = connect(Number(new URL(addresses.site!).port), "127.0.0.1").resume();
  await get(addresses.site!);
  await Promise.all([stop(), once(silent, "close")]);
  expect(problems(logs)).toEqual([]);
});

test("cuts off work that outlasts the timeout, and still closes everything", async () => {
  const stuck = vi.fn(() => new Promise<never>(() => {}));
  const close = vi.fn();
  const worker = service("worker", (runtime) => {
    runtime.listen("site", 1, () => void stuck());
    runtime.run("sweep", stuck);
    runtime.onStop(close);
    runtime.onStop(() => Promise.reject(new Error("cannot close")));
  });
  const { client, addresses, stop, logs } = await start([echo({ ask: stuck }), worker], {
    flags: { shutdownTimeout: "50ms" },
  });
  const calls = Promise.allSettled([client.ask({}), get(addresses.site!)]);
  await eventually(() => expect(stuck).toHaveBeenCalledTimes(3));
  await stop();
  expect(await calls).toMatchObject([{ status: "rejected" }, { status: "rejected" }]);
  expect(close).toHaveBeenCalledOnce();
  expect(problems(logs)).toEqual([
    "gave up draining calls: it took too long",
    "gave up stopping loops: it took too long",
    "closing worker failed",
  ]);
});

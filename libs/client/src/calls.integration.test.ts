import { traceContext } from "@paddock/runtime/trace";
import { eventually, freePortBase, tcpProxy, testDatabase } from "@paddock/testing";
import { expect, test, vi } from "vitest";
import { PaddockError, pages } from "./index.ts";
import { leasingServer, testClient } from "./testing/index.ts";

test("a refusal has its code, reason and details, and is not retried", async () => {
  const { leasing } = await leasingServer();
  const onRetry = vi.fn();
  const error = await leasing.listResources({ selector: "a in (" }, { onRetry }).catch((e) => e);
  expect(error).toBeInstanceOf(PaddockError);
  expect(error).toMatchObject({
    code: "INVALID_ARGUMENT",
    reason: "INVALID_FIELD",
    details: { field: "selector" },
  });
  expect(onRetry).not.toHaveBeenCalled();
});

test("an unreachable server is named, after retries", async () => {
  const port = await freePortBase();
  const onRetry = vi.fn();
  const call = testClient(port, { retryForMs: 200 }).leasing.listLeases({}, { onRetry });
  await expect(call).rejects.toMatchObject({
    code: "UNAVAILABLE",
    reason: "UNREACHABLE",
    message: `cannot reach Paddock at 127.0.0.1:${port} (connection refused)`,
  });
  expect(onRetry).toHaveBeenCalled();
});

test("aborting or closing ends a call that is being retried", async () => {
  const paddock = testClient(await freePortBase(), { retryForMs: Infinity });
  const stop = new AbortController();
  const options = { signal: stop.signal, onRetry: () => stop.abort("enough") };
  await expect(paddock.leasing.listLeases({}, options)).rejects.toBe("enough");

  const closed = { reason: "CLIENT_CLOSED" };
  const onRetry = () => void paddock.close();
  await expect(paddock.leasing.listLeases({}, { onRetry })).rejects.toMatchObject(closed);
  await expect(paddock.leasing.listLeases()).rejects.toMatchObject(closed);
});

test("a stalled server is retried, and the write takes effect once", async () => {
  const server = await leasingServer();
  server.signal("SIGSTOP");
  const onRetry = vi.fn(() => server.signal("SIGCONT"));
  const { resource } = await server.leasing.createResource(
    { resource: { name: "new-1", type: "board" } },
    { attemptTimeoutMs: 500, onRetry },
  );
  expect(resource?.name).toBe("new-1");
  expect(onRetry).toHaveBeenCalledWith(expect.objectContaining({ reason: "UNREACHABLE" }));
});

test("a link on which a connection takes over two seconds to open can be used", async () => {
  const { port } = await leasingServer();
  const proxy = await tcpProxy(port);
  proxy.delay(2100, "replies");
  const { resources } = await testClient(proxy.port).leasing.listResources({ type: "gpu" });
  expect(resources).toHaveLength(3);
});

test("pages walks a whole list", async () => {
  const { leasing } = await leasingServer();
  const names = [];
  for await (const page of pages(leasing.listResources, { type: "gpu", pageSize: 2 })) {
    names.push(page.resources.map(({ name }) => name));
  }
  expect(names).toEqual([["gpu-1", "gpu-2"], ["gpu-3"]]);
});

test("a watch resumes where a cut connection left it", async () => {
  const { leasing, port } = await leasingServer();
  const proxy = await tcpProxy(port);
  const create = (name: string) => leasing.createResource({ resource: { name, type: "board" } });
  const seen = [];
  for await (const { metadata } of testClient(proxy.port).leasing.watch()) {
    if (metadata) seen.push(metadata.subject);
    if (seen.length === 0) await create("a");
    if (seen.length === 3) break;
    if (metadata?.subject !== "a") continue;
    proxy.cut();
    await create("b");
    await create("c");
    proxy.heal();
  }
  expect(seen).toEqual(["a", "b", "c"]);
});

test("the caller's trace reaches the events that it causes", async () => {
  const { leasing } = await leasingServer();
  const traceId = "ab".repeat(16);
  const context = traceContext({ traceparent: `00-${traceId}-${"cd".repeat(8)}-01` });
  const { cursor } = await leasing.listLeases();
  await leasing.acquire({ type: "board" }, { context });
  const granted = await eventually(async () => {
    for await (const { metadata } of leasing.watch({ cursor })) {
      if (metadata?.type.endsWith("lease.granted")) return metadata;
    }
  });
  expect(granted?.traceparent).toContain(traceId);
});

test("a waiter keeps its place when its replica dies", async () => {
  const flags = ["--database-url", await testDatabase()];
  const [first, second] = [await leasingServer({ flags }), await leasingServer({ flags })];
  const holder = await second.leasing.acquire({ type: "board" });
  const { leasing } = testClient(0, { server: `${first.address},${second.address}` });
  const waiting = leasing.acquire({ type: "board" });
  const [queued] = await second.waiters(1);

  await first.stop();
  await holder.release("free");
  expect((await waiting).id).toBe(queued?.id);
});

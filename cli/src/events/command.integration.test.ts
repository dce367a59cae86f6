import { leasingServer } from "@paddock/client/testing";
import { traceContext } from "@paddock/runtime/trace";
import { eventually, runPaddock, startPaddock } from "@paddock/testing";
import { expect, test } from "vitest";

test("follows from now, through a restart, and shows each event's trace", async () => {
  const server = await leasingServer();
  const tail = await startPaddock(["events", "--server", server.address, "--type", "lease.*"]);
  await eventually(() => expect(tail.stdout()).toMatch(/^TIME +ID +TYPE +TRACE/));
  await server.stop("SIGTERM");
  await server.start();

  const traceId = "ab".repeat(16);
  const context = traceContext({ traceparent: `00-${traceId}-${"cd".repeat(8)}-01` });
  const { id } = await server.leasing.acquire({ type: "board", owner: "me" }, { context });
  const granted = new RegExp(`lease.granted +${traceId} +${id} +me: board-1\n`);
  await eventually(() => expect(tail.stdout()).toMatch(granted));
  tail.signal("SIGINT");
  expect((await tail.exited).code).toBe(130);
});

test("replays from the start or from a cursor, one line of JSON an event", async () => {
  const { leasing, address } = await leasingServer();
  const events = (line: string) => runPaddock(["events", "--server", address, ...line.split(" ")]);
  const lease = await leasing.acquire({ type: "board" });
  await lease.release();

  const first = await events("--from-start --type lease.granted --limit 1 -o json");
  expect(first.stdout).toMatch(/^.*\n$/);
  const { metadata, event } = JSON.parse(first.stdout);
  expect(event.lease.id).toBe(lease.id);
  const next = await events(`--since-cursor ${metadata.id} --limit 1 -o yaml`);
  expect(next.stdout).toMatch(/^---\n[^]*type: paddock.leasing.v1.lease.released/);

  expect((await events("--since-cursor 1-1")).code).toBe(1);
  expect((await events("--since-cursor nonsense")).code).toBe(2);
  expect((await events("--type lease")).code).toBe(2);
});

test("warns of a pattern that matches no known type, and goes on", async () => {
  const { leasing, address } = await leasingServer();
  await leasing.acquire({ type: "board" });
  const line = "--from-start --limit 1 --type lease.grnted --type lease.* --type run.*";
  const events = (...more: string[]) =>
    runPaddock(["events", "--server", address, ...line.split(" "), ...more]);
  const warning = (pattern: string, kind: string) =>
    `warning: --type "${pattern}" matches no ${kind} type that this command knows\n`;

  expect(await events()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("lease.granted"),
    stderr: warning("lease.grnted", "event"),
  });
  expect((await events("--service", "leasing")).stderr).toBe(
    warning("lease.grnted", "leasing event") + warning("run.*", "leasing event"),
  );
});

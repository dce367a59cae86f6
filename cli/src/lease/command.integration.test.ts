import { writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { leasingServer } from "@paddock/client/testing";
import { eventually, freePortBase, otlpReceiver, runPaddock, startPaddock } from "@paddock/testing";
import { expect, test } from "vitest";

async function setUp(options?: Parameters<typeof leasingServer>[0]) {
  const server = await leasingServer(options);
  const env = { PADDOCK_SERVER: server.address };
  const lease = (line: string, ...more: string[]) =>
    runPaddock(["lease", ...line.split(" "), ...more], { env });
  const json = async (line: string) => {
    const { code, stdout, stderr } = await lease(`${line} -o json`);
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  return { server, env, lease, json };
}

test("a lease from its grant to its history", async () => {
  const { server, lease, json } = await setUp();
  expect((await lease("list")).stdout).toBe("No leases.\n");
  expect(await json("list")).toEqual([]);

  const granted = await json("acquire gpu --count 2 -l zone=a --also board --ttl 1h");
  const { id, fencingToken, owner } = granted;
  expect(granted.resources.map(({ name }) => name).sort()).toEqual(["board-1", "gpu-1", "gpu-2"]);
  expect(owner).toContain(`@${hostname()}`);
  expect(await json(`renew ${id} --ttl 2h`)).toMatchObject({ id, ttl: "7200s" });
  expect((await lease("status gpu")).stdout).toMatch(/^gpu +3 +1 +2 +0 +2 busy, 1 free$/m);
  expect(await json("resources --state free")).toMatchObject([{ name: "gpu-3" }]);
  expect((await lease(`check-token gpu-1 ${fencingToken}`)).code).toBe(0);

  expect((await lease(`release ${id} --state free`)).stdout).toMatch(/Phase: +ended \(released\)/);
  expect(await server.stateOf("gpu-1")).toBe("free");
  expect((await lease(`check-token gpu-1 ${fencingToken}`)).code).toBe(1);
  expect((await lease(`get ${id} -o yaml`)).stdout).toContain("endReason: END_REASON_RELEASED");
  expect((await lease("history gpu-1 --since 1h")).stdout).toMatch(/^gpu-1 +gpu .* released /m);
  expect(await json("history --limit 2")).toHaveLength(2);
  expect(await json("usage --type gpu")).toMatchObject([{ type: "gpu", owner, holds: 2 }]);
});

test("a waiter is shown its place, is listed with its rank, and leaves on Ctrl-C", async () => {
  const { server, env, lease } = await setUp();
  await server.leasing.acquire({ type: "board", owner: "holder" });
  const waiter = await startPaddock(["lease", "acquire", "board", "--owner", "me"], { env });
  await eventually(() => expect(waiter.stderr()).toContain("Waiting at position 1 (1 busy)"));
  expect((await lease("list")).stdout).toMatch(
    /held +- +holder .*\n.* waiting +1 +me .* 1 board\n/,
  );

  waiter.signal("SIGINT");
  expect((await waiter.exited).code).toBe(130);
  expect(waiter.stdout()).toBe("");
  expect((await server.leasing.listLeases({ owner: "me" })).leases).toEqual([]);
});

test("a refusal exits with 1 and bad input with 2, each with one line", async () => {
  const { lease } = await setUp();
  const cases = [
    ["acquire nothing", 1, "nothing"],
    ["acquire board --count 2", 1, "board"],
    ["acquire board --state dirty --timeout 0", 1, "paddock: "],
    ["release unknown", 1, 'no lease "unknown"'],
    ["release board-1", 1, "is a resource, not a lease: nobody holds it"],
    ["resources nothing", 1, 'no resource type "nothing"'],
    ["list --type nothing", 1, 'no resource type "nothing"'],
    ["set-state nothing free", 1, 'no resource "nothing"'],
    ["lift-quarantine board-1", 1, "board-1"],
    ["acquire", 2, "give a type"],
    ["acquire board --ttl 5", 2, "is not a duration"],
    ["acquire board --also gpu:0", 2, "whole number"],
    ["acquire board -l (", 2, "selector"],
    ["list --server nowhere", 2, "is not an address"],
    ["run board true", 2, "put the command after --"],
  ] as const;
  for (const [line, code, text] of cases) {
    const result = await lease(line);
    expect(result, line).toMatchObject({ code, stdout: "", stderr: expect.stringContaining(text) });
    expect(result.stderr, line).toMatch(/^paddock: .*\n$/);
    expect(result.stderr, line).not.toContain("    at ");
  }
});

test("an unreachable server gets one line that says what to do", async () => {
  const address = `127.0.0.1:${await freePortBase()}`;
  const { code, stderr } = await runPaddock(["lease", "acquire", "gpu", "--server", address]);
  expect(code).toBe(1);
  expect(stderr).toMatch(
    new RegExp(`^paddock: cannot reach Paddock at ${address} .*--server.*\n$`),
  );
});

test("what others wrote cannot steer the terminal", async () => {
  const { server, lease } = await setUp();
  const { id } = await server.leasing.acquire({ type: "board" });
  const { stdout } = await lease(`revoke ${id} --notice 5m --reason`, "a\u202eb");
  expect(stdout).toContain("a\\u202eb");
});

test("status tells of a standby and of a refused config", async () => {
  const { server, lease } = await setUp({ flags: ["--leasing-standby"] });
  writeFileSync(server.configFile, "resources: [{names: [a]}]");
  await eventually(async () => {
    expect((await lease("status")).stderr).toMatch(/on standby[^]*config file was refused[^]*type/);
  });
});

test("the command's span joins TRACEPARENT's trace, as the parent of the server's", async () => {
  const receiver = await otlpReceiver();
  const otel = { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, OTEL_BSP_SCHEDULE_DELAY: "50" };
  const { env } = await setUp({ env: otel });
  const [traceId, spanId] = ["ab".repeat(16), "cd".repeat(8)];
  const TRACEPARENT = `00-${traceId}-${spanId}-01`;
  await runPaddock(["lease", "acquire", "board"], { env: { ...env, ...otel, TRACEPARENT } });
  await eventually(() => {
    const spans = receiver.spans().filter(({ name }) => name.endsWith("/AcquireLease"));
    const client = spans.find(({ service }) => service === "paddock-cli");
    expect(client).toMatchObject({ traceId, parentSpanId: spanId, error: undefined });
    expect(spans).toContainEqual(expect.objectContaining({ parentSpanId: client?.spanId }));
  });
});

test("every -l counts, and --since takes days", async () => {
  const { json } = await setUp();
  const gpu3 = [{ name: "gpu-3" }];
  expect(await json("resources -l zone!=a -l zone")).toMatchObject(gpu3);
  expect(await json("acquire -l zone!=a -l zone")).toMatchObject({ resources: gpu3 });
  expect(await json("history --since 7d")).toHaveLength(1);
  expect(await json("usage --since 7d --until 1d12h")).toEqual([]);
});

test("a slip in a state gets a warning, and set-state mends it", async () => {
  const { server, lease, json } = await setUp();
  const granted = await lease("acquire board --return-state Drity -o json");
  expect(granted.stderr).toBe(
    'warning: --return-state: "Drity" is a state of its own: did you mean "dirty"?\n',
  );
  expect((await lease("set-state board-1 free")).code).toBe(1);
  await json(`revoke ${JSON.parse(granted.stdout).id}`);
  expect(await server.stateOf("board-1")).toBe("Drity");

  for (const line of [
    "resources --state Free",
    "acquire gpu --state Free --timeout 0",
    "release unknown --state Free",
    "run gpu --release-as Free -- true",
    "set-state board-1 Free",
  ]) {
    expect((await lease(line)).stderr, line).toContain('did you mean "free"?');
  }
  const mended = { code: 0, stdout: "board-1 is now free\n", stderr: "" };
  expect(await lease("set-state board-1 free")).toMatchObject(mended);
});

test("a resource's name leads to its lease, whose notice is an end still to come", async () => {
  const { server, lease } = await setUp();
  const { id } = await server.leasing.acquire({ type: "board", owner: "ci" });
  expect((await lease("release board-1")).stderr).toContain(`ci holds it under the lease ${id}`);
  expect((await lease(`revoke ${id} --notice 5m`)).stdout).toMatch(/^Will be revoked: +in \d/m);
  expect((await lease(`release ${id}`)).stdout).not.toMatch(/revoked/i);
});

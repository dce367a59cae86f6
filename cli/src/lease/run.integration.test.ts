import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { leasingServer } from "@paddock/client/testing";
import {
  eventually,
  isRunning,
  otlpReceiver,
  runPaddock,
  startPaddock,
  tcpProxy,
  tempDir,
} from "@paddock/testing";
import { expect, test } from "vitest";

const FOR_EVER = 'echo "$PADDOCK_LEASE_ID $$"; while :; do sleep 0.1; done';

async function setUp() {
  const server = await leasingServer();
  const start = (flags: string, ...command: string[]) =>
    startPaddock(["lease", "run", ...flags.split(" "), "--", ...command], {
      env: { PADDOCK_SERVER: server.address },
    });
  const run = async (flags: string, ...command: string[]) => {
    const { exited, stdout, stderr } = await start(flags, ...command);
    return { code: (await exited).code, stdout: stdout(), stderr: stderr() };
  };
  const hold = async (flags: string, prelude = "") => {
    const job = await start(flags, "sh", "-c", prelude + FOR_EVER);
    await eventually(() => expect(job.stdout()).toContain("\n"));
    const [id = "", pid] = job.stdout().trim().split(" ");
    return { ...job, id, commandPid: Number(pid) };
  };
  const setUserData = (name: string, userData: Record<string, string>) =>
    server.leasing.updateResource({ resource: { name, userData } });
  return { server, run, hold, setUserData };
}

test("passes the lease in the environment, and leaves stdout to the command", async () => {
  const { server, run, setUserData } = await setUp();
  await setUserData("gpu-3", { key: "a'b" });
  const script = "console.log(JSON.stringify(process.env))";
  const { code, stdout, stderr } = await run("--name gpu-3 --also board", "node", "-e", script);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });

  const env = JSON.parse(stdout);
  const { lease } = await server.leasing.getLease({ id: env.PADDOCK_LEASE_ID });
  expect(env).toMatchObject({
    PADDOCK_FENCING_TOKEN: String(lease?.fencingToken),
    PADDOCK_RESOURCE: "gpu-3",
    PADDOCK_RESOURCES: "gpu-3,board-1",
    PADDOCK_USER_DATA: `{"key":"a'b"}`,
  });
  expect(JSON.parse(env.PADDOCK_RESOURCES_JSON)).toEqual([
    { name: "gpu-3", type: "gpu", labels: { zone: "b" }, userData: { key: "a'b" } },
    { name: "board-1", type: "board", labels: {}, userData: {} },
  ]);
  expect(await server.stateOf("gpu-3")).toBe("dirty");
});

test("user data too long for the environment goes in a file, which is then removed", async () => {
  const { run, setUserData } = await setUp();
  const userData = { big: "é".repeat(70_000) };
  await setUserData("board-1", userData);
  const script = 'echo "$PADDOCK_USER_DATA_FILE"; cat "$PADDOCK_USER_DATA_FILE"';
  const [file = "", content = ""] = (await run("board", "sh", "-c", script)).stdout.split("\n");
  expect(JSON.parse(content)).toEqual(userData);
  expect(existsSync(file)).toBe(false);
});

test("exits as the command did, and gives back untouched what it could not use", async () => {
  const { server, run } = await setUp();
  const notExecutable = join(tempDir(), "script");
  writeFileSync(notExecutable, "");
  expect((await run("board", "no-such-program")).code).toBe(127);
  expect((await run("board --timeout 0", notExecutable)).code).toBe(126);
  expect((await run("board --timeout 0 --release-as free", "sh", "-c", "exit 7")).code).toBe(7);
  expect((await run("board --timeout 0", "sh", "-c", "kill -KILL $$")).code).toBe(137);
  expect(await server.stateOf("board-1")).toBe("dirty");
});

test.for(["INT", "TERM", "HUP"] as const)("forwards SIG%s, then releases", async (name) => {
  const { server, hold } = await setUp();
  const job = await hold("board", `trap 'exit 42' ${name}; `);
  job.signal(`SIG${name}`);
  expect((await job.exited).code).toBe(42);
  expect(await server.stateOf("board-1")).toBe("dirty");
});

test("tells of notice, and at the end stops even a command that ignores SIGTERM", async () => {
  const { server, hold } = await setUp();
  const job = await hold("board --kill-after 100ms", "trap '' TERM; ");
  await server.leasing.revokeLease({ id: job.id, notice: { seconds: 300 }, reason: "firmware" });
  await eventually(() => expect(job.stderr()).toMatch(/will be revoked in .*: firmware\n/));
  expect(isRunning(job.commandPid)).toBe(true);

  await server.leasing.revokeLease({ id: job.id });
  expect((await job.exited).code).toBe(1);
  expect(job.stderr()).toMatch(/was revoked.*; stopping the command\n$/);
  expect(await server.stateOf("board-1")).toBe("dirty");
  expect(isRunning(job.commandPid)).toBe(false);
});

test("stops the command when cut off for a TTL", async () => {
  const { server, hold } = await setUp();
  const proxy = await tcpProxy(server.port);
  const job = await hold(`board --ttl 3s --server 127.0.0.1:${proxy.port}`);
  proxy.cut();
  expect((await job.exited).code).toBe(1);
  expect(job.stderr()).toContain("could not be renewed within its TTL of 3s");
});

test("rides out an outage longer than its TTL when told to", async () => {
  const { server, hold } = await setUp();
  const patient = await hold("board --ttl 3s --ride-out-outages", "trap 'exit 0' TERM; ");
  const wary = await hold("gpu --ttl 4s");
  await server.stop();
  await wary.exited;
  await server.start();

  patient.signal("SIGTERM");
  expect((await patient.exited).code, patient.stderr()).toBe(0);
  const { lease } = await server.leasing.getLease({ id: patient.id });
  expect(lease?.endReason).toBe("END_REASON_RELEASED");
});

test("keeps the command's exit code when the release fails", async () => {
  const { server, hold } = await setUp();
  const job = await hold("board", "trap 'exit 0' TERM; ");
  await server.stop();
  job.signal("SIGTERM");
  expect((await job.exited).code).toBe(0);
  expect(job.stderr()).toContain("was not released, and will expire");
});

test("a run that is killed takes its command along, and leaves the --release-as state", async () => {
  const { server, hold } = await setUp();
  const job = await hold("board --ttl 2s --release-as used", "trap 'echo heard' USR2;");
  // The command may speak before its parent has begun to watch it. A forwarded signal comes after.
  job.signal("SIGUSR2");
  await eventually(() => expect(job.stdout()).toContain("heard"));
  job.signal("SIGKILL");
  await eventually(() => expect(isRunning(job.commandPid)).toBe(false));
  await eventually(async () => expect(await server.stateOf("board-1")).toBe("used"));
});

test("its calls and its command share one span, if tracing is on", async () => {
  const [server, receiver] = [await leasingServer(), await otlpReceiver()];
  const run = async (env) => {
    const args = [
      "lease",
      "run",
      "gpu",
      "--server",
      server.address,
      "--",
      "printenv",
      "TRACEPARENT",
    ];
    return (await runPaddock(args, { env })).stdout;
  };
  const traceparent = await run({ OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url });
  const [root, ...otherRoots] = receiver.spans().filter((span) => !span.parentSpanId);
  expect(otherRoots).toEqual([]);
  expect(root).toMatchObject({ name: "paddock lease run", error: undefined });
  expect(traceparent).toBe(`00-${root.traceId}-${root.spanId}-01\n`);
  const calls = receiver.spans().filter((span) => span.parentSpanId === root.spanId);
  expect(calls.map(({ name }) => name).join()).toMatch(/AcquireLease.*ReleaseLease/);

  expect(await run({})).toBe("");
  expect(await run({ TRACEPARENT: traceparent.trim() })).toBe(traceparent);
});

test("prints a claim's notice, and signals the command only with --notice-signal", async () => {
  const { server, hold } = await setUp();
  const finish = "trap 'exit 7' USR1; ";
  const [told, signalled] = await Promise.all([
    hold("--name gpu-1", finish),
    hold("--name gpu-2 --notice-signal SIGUSR1", finish),
  ]);
  const claims = ["gpu-1", "gpu-2"].map((name) => ({
    name,
    resource: name,
    reason: "new fan",
    wait: true,
  }));
  await server.leasing.putClaims({ claims });

  expect((await signalled.exited).code).toBe(7);
  expect(signalled.stderr()).toMatch(/gpu-2.*new fan/);
  await eventually(() => expect(told.stderr()).toMatch(/gpu-1.*new fan/));
  const { results } = await server.leasing.putClaims({ claims });
  expect(results.map(({ granted }) => granted)).toEqual([false, true]);
  expect(isRunning(told.commandPid)).toBe(true);
});

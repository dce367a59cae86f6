import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import {
  cleanUp,
  eventually,
  freePortBase,
  isRunning,
  otlpReceiver,
  runCommand,
  runPaddock,
  startPaddock,
  tempDir,
} from "@paddock/testing";
import { connect } from "nats";
import { expect, test } from "vitest";

async function sandbox() {
  // A name that breaks any careless quoting.
  const dir = join(tempDir(), "it's $HOME `here`");
  const [port, envFile] = [await freePortBase(), join(dir, "env")];
  const args = ["dev", "--data-dir", dir, "--port-base", String(port)];
  const start = async (flags = [], options = {}) => {
    const dev = await startPaddock([...args, ...flags], options);
    const isReady = () => dev.stdout().includes("Ctrl-C");
    await eventually(() => expect(isReady() || !isRunning(dev.pid)).toBe(true), {
      timeoutMs: 60_000,
    });
    expect(isReady(), dev.stderr()).toBe(true);
    return dev;
  };
  /** Runs a line in a shell that has sourced DIR/env. */
  const shell = async (line) => {
    const { code, stdout, stderr } = await runCommand(["sh", "-c", `. "$0" && ${line}`, envFile]);
    expect(code, `${line}\n${stderr}`).toBe(0);
    return stdout;
  };
  return { dir, port, envFile, args, start, shell };
}

async function listenOn(port) {
  const server = createServer();
  await once(server.listen(port, "127.0.0.1"), "listening");
  return server;
}

async function expectPortsFree(base) {
  for (let port = base; port < base + 20; port++)
    await once((await listenOn(port)).close(), "close");
}

test("what it suggests works: a lease, its event on NATS, and its trace", async () => {
  const { port, start, shell } = await sandbox();
  const dev = await start();
  const nats = await connect({ servers: await shell('printf %s "$NATS_URL"') });
  cleanUp(() => nats.close());
  const grants = nats.subscribe("paddock.leasing.v1.lease.granted");
  await nats.flush();

  const suggested = /try:\n\n(.*?)\n\n/s.exec(dev.stdout())![1].split("\n");
  const [source, acquire, trace, events] = suggested;
  expect((await runCommand(["sh", "-c", `${source} && ${acquire}`])).stdout).toContain("gpu-");
  const { value: grant } = await grants[Symbol.asyncIterator]().next();
  expect(grant.string()).toContain("gpu-");
  expect(await shell(`${events} --type lease.granted --limit 1`)).toContain("lease.granted");

  // As the reader's shell would run it, but with no need for curl.
  const latest = /http:\S+/.exec(trace)![0];
  expect(latest).toBe(`http://127.0.0.1:${port + 5}/traces/latest`);
  const traceId = grant.headers.get("traceparent").split("-")[1];
  await eventually(async () => {
    const tree = await (await fetch(latest.replace("latest", traceId))).text();
    expect(tree).toMatch(/client +paddock-cli: .*\n.*server +\S*leasing: /);
  });
  expect(await shell('printf %s "$BOSKOS_URL"')).toBe(`http://127.0.0.1:${port + 1}`);
});

test("the sample fleet cleans itself, and follows edits, which a restart keeps", async () => {
  const { dir, port, start, shell } = await sandbox();
  const metric = async (type) =>
    (await fetch(`http://127.0.0.1:${port + 1}/metric?type=${type}`)).text();
  const dev = await start();
  await shell("paddock lease run test-rig -- true");
  await eventually(async () => expect(await metric("test-rig")).toContain('"free":1'));

  appendFileSync(join(dir, "leasing.yaml"), "  - { type: mine, names: [m1] }\n");
  await eventually(async () => expect(await metric("mine")).toContain('"free":1'));
  dev.signal("SIGTERM");
  await dev.exited;
  await start();
  expect(await metric("mine")).toContain('"free":1');
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"])("%s, even twice, stops all of it", async (signal) => {
  const { port, envFile, start } = await sandbox();
  const dev = await start(["--empty"]);
  dev.signal(signal);
  dev.signal(signal);
  expect(await dev.exited).toEqual({ code: 0, signal: null });
  expect(existsSync(envFile)).toBe(false);
  await expectPortsFree(port);
});

test("after SIGKILL nothing runs on, and the next start has everything back", async () => {
  const { port, start, shell } = await sandbox();
  const dev = await start();
  const { id } = JSON.parse(await shell("paddock lease acquire test-rig -o json"));
  dev.signal("SIGKILL");
  await eventually(() => expectPortsFree(port));

  // From a shell that had sourced the first one's env.
  const receiver = `http://127.0.0.1:${port + 5}`;
  await start([], { env: { OTEL_EXPORTER_OTLP_ENDPOINT: receiver } });
  expect(await shell("paddock lease list")).toContain(id);
  expect((await fetch(`${receiver}/traces`)).status).toBe(200);
});

test("a second one on the same directory is refused, and harms nothing", async () => {
  const { dir, envFile, start, shell } = await sandbox();
  await start();
  const before = readFileSync(envFile, "utf8");
  const second = await runPaddock([
    "dev",
    "--data-dir",
    dir,
    "--port-base",
    `${await freePortBase()}`,
  ]);
  expect(second.stderr).toMatch(/^paddock: another paddock dev is running[^\n]*\n$/);
  expect(second.code).toBe(1);
  expect(readFileSync(envFile, "utf8")).toBe(before);
  await shell("paddock doctor");
});

test.each([0, 1, 4, 5])("with port N+%d taken it says so, and leaves nothing", async (offset) => {
  const { port, envFile, args } = await sandbox();
  const squatter = await listenOn(port + offset);
  const { code, stderr } = await runPaddock([...args, "--log-level", "error"]);
  await once(squatter.close(), "close");
  expect(stderr).toMatch(new RegExp(`^paddock: port ${port + offset} .*is in use[^\\n]*\\n$`));
  expect([code, existsSync(envFile)]).toEqual([1, false]);
  await expectPortsFree(port);
});

test("serves the user's config to the user's collector, and ignores their database", async () => {
  const { dir, start, shell } = await sandbox();
  const [cwd, collector] = [tempDir(), await otlpReceiver()];
  writeFileSync(join(cwd, "fleet.yaml"), "resources: [{ type: board, names: [b1] }]");
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    PADDOCK_DATABASE_URL: "postgres://127.0.0.1:1/production",
  };
  const dev = await start(["--leasing-config", "fleet.yaml"], { cwd, env });
  expect(dev.stdout()).toContain("paddock lease acquire board");
  expect(dev.stdout()).not.toContain("/traces");
  expect(existsSync(join(dir, "leasing.yaml"))).toBe(false);
  await shell("paddock lease acquire board");
  await eventually(() => expect(collector.spans().map(({ kind }) => kind)).toContain("server"));
});

// A nats-server in /usr/sbin is found whatever PATH says.
test.skipIf(existsSync("/usr/sbin/nats-server"))(
  "leases with no nats-server to be had",
  async () => {
    const { start, shell } = await sandbox();
    const dev = await start([], { env: { PATH: "", XDG_CACHE_HOME: tempDir() } });
    expect(dev.stderr()).toMatch(/Running without NATS: .*install nats-server\n/);
    expect(await shell('test -z "$NATS_URL" && paddock lease acquire test-rig')).toContain("rig-1");
  },
);

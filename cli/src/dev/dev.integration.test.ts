import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { basename, delimiter, dirname, join } from "node:path";
import {
  absentCluster,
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

/** A cluster takes seconds to start, so only the tests that use one have one. */
async function sandbox({ withCluster = false } = {}) {
  // A name that breaks any careless quoting.
  const dir = join(tempDir(), "it's $HOME `here`");
  const [port, envFile] = [await freePortBase(), join(dir, "env")];
  const args = ["dev", "--data-dir", dir, "--port-base", String(port)];
  if (!withCluster) args.push("--kubeconfig", await absentCluster());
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

function suggestionsOf(dev) {
  return /try:\n\n(.*?)\n\n/s.exec(dev.stdout())![1].split("\n");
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

  const [source, acquire, graphs, trace] = suggestionsOf(dev);
  // Nothing is suggested that would write to the user's own cluster.
  expect(graphs).toBe("  paddock graph list");
  await shell(graphs);
  expect((await runCommand(["sh", "-c", `${source} && ${acquire}`])).stdout).toContain("gpu-");
  const { value: grant } = await grants[Symbol.asyncIterator]().next();
  expect(grant.string()).toContain("gpu-");
  const events = "paddock events --from-start --type lease.granted --limit 1";
  expect(await shell(events)).toContain("lease.granted");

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
  await shell("paddock lease status");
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

const KUBECTL = 'kubectl --cache-dir "$(dirname "$KUBECONFIG")/cache"';

test("its cluster runs the suggested graph, and is back as it was after SIGKILL", async () => {
  const { dir, port, start, shell } = await sandbox({ withCluster: true });
  const nodes = async () => JSON.parse(await shell(`${KUBECTL} get nodes -o json`)).items;
  const unreadable = join(tempDir(), "production");
  writeFileSync(unreadable, "{ not a kubeconfig");
  const dev = await start([], { env: { KUBECONFIG: unreadable, PADDOCK_KUBECONFIG: unreadable } });

  const places = (await nodes()).map(({ metadata: { labels } }) =>
    [labels["karpenter.sh/nodepool"], labels["topology.kubernetes.io/zone"]].join(),
  );
  expect(new Set(places).size).toBe(2 * 3);
  const [, demo, , apply] = suggestionsOf(dev);
  expect(demo).toBe("  paddock demo");
  expect(apply).toContain("paddock graph apply");
  await shell(apply);
  const replicas = `${KUBECTL} get -n shop deployment/web -o 'jsonpath={.status.readyReplicas}'`;
  expect(await shell(replicas)).toBe("3");
  expect(await shell("paddock doctor")).toMatch(/cluster +ok .* 9 of 9 nodes ready/);
  await shell(`${KUBECTL} delete node cpu-c2`);
  const kubeconfig = await shell('cat "$KUBECONFIG"');

  dev.signal("SIGKILL");
  await eventually(() => expectPortsFree(port));
  // From a shell that had sourced the first one's env.
  await start([], { env: { PATH: [join(dir, "bin"), process.env.PATH].join(delimiter) } });
  expect(await shell('cat "$KUBECONFIG"')).toBe(kubeconfig);
  expect(await nodes()).toHaveLength(8);
  expect(await shell(replicas)).toBe("3");
  expect(await shell("paddock graph list")).toContain("shop");
});

test("with --empty its cluster has no nodes, and SIGTERM stops it", async () => {
  const { port, start, shell } = await sandbox({ withCluster: true });
  const dev = await start(["--empty"]);
  expect(await shell(`${KUBECTL} get nodes -o name`)).toBe("");
  expect(dev.stdout()).not.toContain("graph apply");
  dev.signal("SIGTERM");
  expect(await dev.exited).toEqual({ code: 0, signal: null });
  await expectPortsFree(port);
});

test("given a kubeconfig, it starts no cluster and names that one in env", async () => {
  const { dir, start, shell } = await sandbox({ withCluster: true });
  const own = await absentCluster();
  await start(["--kubeconfig", basename(own)], { cwd: dirname(own) });
  expect(await shell('printf %s "$KUBECONFIG"')).toBe(own);
  expect(existsSync(join(dir, "cluster"))).toBe(false);
});

test("refuses a kubeconfig that is not there", async () => {
  const { args, port } = await sandbox({ withCluster: true });
  const missing = join(tempDir(), "missing");
  const { code, stderr } = await runPaddock([...args, "--kubeconfig", missing]);
  expect(stderr).toMatch(/paddock: .*missing/);
  expect(code).not.toBe(0);
  await expectPortsFree(port);
});

const BROKEN = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"];

test.each([
  ["are missing", [], "etcd is missing"],
  ["fail to start", BROKEN, "etcd exited with code 3: out of order"],
])("leases when Kubernetes' programs %s, and says how to get them", async (_, names, cause) => {
  const { start, shell } = await sandbox({ withCluster: true });
  const bin = tempDir();
  writeFileSync(join(bin, "broken"), "#!/bin/sh\necho out of order >&2; exit 3", { mode: 0o755 });
  for (const name of names) symlinkSync("broken", join(bin, name));
  const dev = await start([], { env: { PATH: bin, XDG_CACHE_HOME: tempDir() } });

  expect(dev.stderr()).toContain(
    `Running without Kubernetes, and so without maintenance, capacity, graph, quota: ${cause}`,
  );
  expect(dev.stderr()).toMatch(/conda-forge etcd kubernetes-server\S* kubernetes-client\S*\n/);
  const [, acquire, , events] = suggestionsOf(dev);
  await shell(acquire);
  expect(await shell(`${events} --type lease.granted --limit 1`)).toContain("lease.granted");
});

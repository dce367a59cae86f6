import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  absentCluster,
  eventually,
  freePortBase,
  runPaddock,
  startPaddock,
  tempDir,
  testNats,
} from "@paddock/testing";
import { expect, test } from "vitest";
import { checkNode } from "./machine.ts";

async function doctor(env) {
  const { code, stdout } = await runPaddock(["doctor", "-o", "json"], { env });
  const { ok, checks } = JSON.parse(stdout);
  return { code, ok, ...Object.fromEntries(checks.map((each) => [each.check, each])) };
}

async function serve(...flags) {
  const [cwd, port] = [tempDir(), await freePortBase()];
  const config = join(cwd, "fleet.yaml");
  writeFileSync(config, "resources: [{ type: board, names: [b1] }]");
  const args = ["serve", "leasing", "--port-base", String(port), "--leasing-config", config];
  await startPaddock([...args, ...flags], { cwd });
  await eventually(() => fetch(`http://127.0.0.1:${port + 1}/`));
  return { config, env: { PADDOCK_SERVER: `127.0.0.1:${port}` } };
}

const fine = { status: "ok" };

test("passes a healthy server and NATS, then finds a refused config", async () => {
  const [{ config, env }, nats] = await Promise.all([serve(), testNats()]);
  const healthy = { code: 0, ok: true, node: fine, server: fine, leasing: fine, nats: fine };
  await eventually(async () => {
    expect(await doctor({ ...env, NATS_URL: nats.url })).toMatchObject(healthy);
  });

  writeFileSync(config, "resources: [{ names: [b1] }]");
  const leasing = { status: "failed", detail: expect.stringContaining("fleet.yaml") };
  await eventually(async () => {
    expect(await doctor(env)).toMatchObject({ code: 1, ok: false, leasing });
  });
});

test("passes a server that runs only graph, and fails its cluster, which is down", async () => {
  const [cwd, port] = [tempDir(), await freePortBase()];
  const env = { PADDOCK_SERVER: `127.0.0.1:${port}`, KUBECONFIG: await absentCluster() };
  await startPaddock(["serve", "graph", "--port-base", String(port)], { cwd, env });
  await eventually(async () =>
    expect((await fetch(`http://127.0.0.1:${port + 2}/readyz`)).ok).toBe(true),
  );
  const report = await doctor(env);
  expect(report).toMatchObject({
    code: 1,
    server: fine,
    graph: fine,
    cluster: { status: "failed" },
  });
  expect(report).not.toHaveProperty("leasing");
});

test("warns of each missing program, with the command that installs it", async () => {
  const server = `127.0.0.1:${await freePortBase()}`;
  const report = await doctor({ PATH: "", XDG_CACHE_HOME: tempDir(), PADDOCK_SERVER: server });
  for (const name of ["etcd", "kubernetes-server", "kubectl"]) {
    expect(report[name]).toMatchObject({
      status: "warning",
      fix: expect.stringContaining("conda-forge"),
    });
  }
});

test("warns of a standby", async () => {
  const { env } = await serve("--leasing-standby");
  const leasing = { status: "warning", fix: expect.stringContaining("paddock lease import") };
  await eventually(async () => expect(await doctor(env)).toMatchObject({ code: 0, leasing }));
});

test("gives a fix for what it cannot reach, and prints no password", async () => {
  const port = await freePortBase();
  const env = { PADDOCK_SERVER: `127.0.0.1:${port}`, NATS_URL: `nats://me:hush@127.0.0.1:${port}` };
  const { code, stdout, stderr } = await runPaddock(["doctor"], { env });
  expect(code).toBe(1);
  expect(stdout).toMatch(/To fix:\n {2}server: start it.*\n {2}nats: start it/);
  expect(stdout + stderr).not.toContain("hush");
});

test.each([
  ["20.9.0", "failed"],
  ["20.18.3", "failed"],
  ["20.19.0", "ok"],
  ["100.0.0", "ok"],
])("Node %s: %s", (version, status) => {
  expect(checkNode(version).status).toBe(status);
});

import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { get } from "node:https";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { cleanUp, freePortBase, tempDir, testCluster } from "@paddock/testing";
import { beforeAll, expect, test } from "vitest";
import { startCluster } from "./cluster.ts";

let cluster;
beforeAll(async () => {
  cluster = await testCluster();
});

async function statusOf(url, options) {
  const [response] = await once(get(url, { agent: false, ...options }), "response");
  return response.resume().statusCode;
}

test("serves a certificate that verifies, and wants the token", async () => {
  const { url, ca, token } = cluster;
  const nodes = `${url}/api/v1/nodes`;
  expect(await statusOf(nodes, { ca, headers: { authorization: `Bearer ${token}` } })).toBe(200);
  expect(await statusOf(nodes, { ca })).toBe(403);
  await expect(statusOf(nodes, {})).rejects.toThrow(/certificate/);
});

test("knows another user by name and groups, and allows them nothing", async () => {
  const name = 'Zoë "#1", ops';
  const env = { KUBECONFIG: await cluster.kubeconfigFor(name, ["red", "blue"]) };
  const review = await cluster.kubectl(["auth", "whoami", "-o", "json"], { env });
  expect(JSON.parse(review).status.userInfo).toMatchObject({
    username: name,
    groups: ["red", "blue", "system:authenticated"],
  });
  await expect(cluster.kubectl(["get", "nodes"], { env })).rejects.toThrow("Forbidden");
});

test.each([1, 2])("etcd's port %d is closed even to a user of the cluster", async (offset) => {
  const url = `https://127.0.0.1:${Number(new URL(cluster.url).port) + offset}/version`;
  for (const login of [{}, await cluster.certificateFor("admin", ["system:masters"])]) {
    const answer = statusOf(url, { rejectUnauthorized: false, ...login });
    await expect(answer).rejects.toThrow(/alert|EPIPE|ECONNRESET|hang up/);
  }
});

test("keeps its files from other users", () => {
  const dir = dirname(cluster.kubeconfigPath);
  const keys = readdirSync(join(dir, "pki")).map((name) => join(dir, "pki", name));
  for (const path of [dir, join(dir, "etcd"), cluster.kubeconfigPath, ...keys]) {
    expect(statSync(path).mode & 0o077, path).toBe(0);
  }
});

test.each([0, 1, 2])("names its port %d when that is taken", async (offset) => {
  const port = await freePortBase();
  const squatter = createServer((socket) => socket.destroy());
  await once(squatter.listen(port + offset, "127.0.0.1"), "listening");
  cleanUp(() => void squatter.close());
  await expect(startCluster({ dir: tempDir(), port, durable: false })).rejects.toThrow(
    new RegExp(`^port ${port + offset} .* is in use.*--port-base$`),
  );
});

test("a start that is called off leaves its ports free", async () => {
  const [port, signal] = [await freePortBase(), AbortSignal.timeout(700)];
  await expect(startCluster({ dir: tempDir(), port, signal })).rejects.toThrow("timeout");
  for (const offset of [0, 1, 2]) {
    const probe = createServer().listen(port + offset, "127.0.0.1");
    await once(probe, "listening");
    probe.close();
  }
});

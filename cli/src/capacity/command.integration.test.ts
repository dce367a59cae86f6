import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { node, pod } from "@paddock/capacity-model/testing";
import { testClient } from "@paddock/client/testing";
import {
  eventually,
  freePortBase,
  runPaddock,
  startPaddock,
  tempDir,
  testCluster,
} from "@paddock/testing";
import { beforeAll, expect, test } from "vitest";

let cluster;
let server;
let poolsFile;

const capacity = (line, input) =>
  runPaddock(["capacity", ...line.split(" ")], { input, env: { PADDOCK_SERVER: server } });
const json = async (line, input) => JSON.parse((await capacity(`${line} -o json`, input)).stdout);

beforeAll(async () => {
  cluster = await testCluster();
  const machine = (name) => {
    const { metadata, ...rest } = node(name, { cpu: "8", memory: "32Gi" }, { pool: "ci" });
    return { ...rest, metadata: { name, labels: metadata.labels } };
  };
  const containers = [{ name: "main", image: "build", resources: { requests: { cpu: "7" } } }];
  const items = [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } },
    machine("ci-1"),
    machine("ci-2"),
    pod("build", {}, { node: "ci-1", spec: { containers } }),
  ];
  await cluster.kubectl(["create", "-f", "-"], {
    input: items.map((item) => JSON.stringify(item)).join("\n"),
  });
  await cluster.kubectl(["taint", "nodes", "--all", "node.kubernetes.io/not-ready-"]);
  const port = await freePortBase();
  server = `127.0.0.1:${port}`;
  poolsFile = join(tempDir(), "pools.yaml");
  writeFileSync(poolsFile, "pools: []");
  const flags = [
    "--capacity-config",
    poolsFile,
    "--port-base",
    `${port}`,
    "--data-dir",
    tempDir(),
    "--kubeconfig",
    cluster.kubeconfigPath,
  ];
  await startPaddock(["serve", "capacity", ...flags]);
  await testClient(port).capacity.listPools({}, { retryForMs: 60_000 });
});

test.each(["json", "yaml"])(
  "the server and kubectl's %s on stdin give one answer",
  async (format) => {
    const dump = await cluster.kubectl(["get", "nodes,pods", "-A", "-o", format]);
    const [live, offline] = await Promise.all([
      capacity("fit --requests cpu=2"),
      capacity("fit --requests cpu=2 --from -", dump),
    ]);
    expect(live).toEqual({ code: 0, stdout: expect.stringMatching(/^4 copies/), stderr: "" });
    expect(offline.stdout).toBe(live.stdout);
  },
);

test("a pool is defined, changed, resized, reserved and forgotten", async () => {
  expect(await capacity("resize ci 3")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("`paddock capacity define ci`"),
  });
  expect((await capacity("define ci --min-size 1 --max-size 5")).stdout).toMatch(
    /^Size: .*from 1 to 5/m,
  );
  expect(
    await json("define ci --min-idle 1 --headroom cpu=2 --headroom-percent 25%"),
  ).toMatchObject({
    rules: { minSize: 1, maxSize: 5, minIdle: 1, maxIdle: 1 },
    headroom: { chunk: { cpu: "2" }, percent: 25 },
  });
  expect(await capacity("resize ci 6")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("from 1 to 5"),
  });
  expect(await capacity("resize ci 3")).toEqual({
    code: 0,
    stdout: expect.stringMatching(/^ci resized .*to 3\n$/),
    stderr: expect.stringContaining("only recorded"),
  });

  await capacity("reserve ci release --requests cpu=2");
  expect((await capacity("reserve ci release --count 4")).stdout).toBe(
    "release reserves 4 × cpu=2 in ci\n",
  );
  expect((await capacity("pool ci")).stdout).toMatch(
    /^Size: +3 \(from 1 to 5, 1 not provisioned\)[^]*^release +cpu +8 +0 +8/m,
  );
  expect((await capacity("forget ci")).stderr).toContain("It keeps 1 reservation");
  await capacity("reserve ci release --delete");
  expect(await Promise.all([json("reservations"), json("pools")])).toMatchObject([
    [],
    [{ name: "ci", origin: "ORIGIN_NODES" }],
  ]);
});

test("a pool with no nodes, an unreadable target and a refused file are pointed out", async () => {
  const { stderr } = await capacity(
    "define typo --max-size 2 --target Deployment/default/none --target-api-version apps/v1",
  );
  expect(stderr).toContain("warning: no node is in this pool");
  writeFileSync(poolsFile, "pools: [{ name: ci, rulez: 1 }]");
  await eventually(
    async () => {
      expect(await capacity("pools")).toMatchObject({
        stdout: expect.stringMatching(/^typo: .*cannot read the size of/m),
        stderr: expect.stringMatching(/^warning: the last good pools file is in use: .*rulez/),
      });
    },
    { timeoutMs: 60_000 },
  );
});

// The read-only commands, run in this process on a dump.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { node, pod } from "@paddock/capacity-model/testing";
import { toYaml } from "@paddock/documents";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import { tempDir } from "@paddock/testing";
import { Command, CommanderError } from "commander";
import { expect, test, vi } from "vitest";
import "./actions.ts";
import { addCapacityCommand } from "./command.ts";
import "./dump.ts";

const GPU = "nvidia.com/gpu";
const CLUSTER = [
  node("ci-1", { cpu: 8, memory: "32Gi" }, { pool: "ci", labels: { zone: "a" } }),
  node("ci-2", { cpu: 8, memory: "32Gi" }, { pool: "ci", labels: { zone: "b" } }),
  node("gpu-1", { cpu: 16, memory: "64Gi", [GPU]: 8 }, { pool: "gpu", taints: ["gpu:NoSchedule"] }),
  node("gpu-2", { cpu: 16, memory: "64Gi", [GPU]: 8 }, { pool: "gpu", cordoned: true }),
  pod(
    "build",
    { cpu: 7, memory: "8Gi" },
    { node: "ci-1", owner: "Job/build", labels: { "titus.netflix.com/capacity-group": "release" } },
  ),
  pod("dns", { cpu: 2 }, { node: "ci-2", namespace: "kube-system" }),
  pod("train", { [GPU]: 2 }, { node: "gpu-1" }),
  pod("serve", { [GPU]: 6 }, { node: "gpu-2" }),
];
const listOf = (items) => ({ apiVersion: "v1", items, kind: "List" });
const deployment = (name, cpu, replicas = 4) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: { replicas, template: { spec: pod(name, { cpu }).spec } },
});

/** A word of the line that names one of `files` becomes its path. */
async function capacity(line, files = {}) {
  const dir = tempDir();
  const all = { dump: JSON.stringify(listOf(CLUSTER)), ...files };
  for (const [name, text] of Object.entries(all)) writeFileSync(join(dir, name), text);
  const args = line.split(" ").map((word) => (Object.hasOwn(all, word) ? join(dir, word) : word));
  const result = { code: 0, stdout: "", stderr: "" };
  const spies = ["stdout", "stderr"].map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((text) => Boolean((result[name] += text))),
  );
  try {
    const program = new Command().enablePositionalOptions().exitOverride();
    addCapacityCommand(program);
    await program.parseAsync(["capacity", ...args], { from: "user" });
    result.code = process.exitCode ?? 0;
  } catch (error) {
    if (!(error instanceof OperatorError || error instanceof CommanderError)) throw error;
    if (error instanceof OperatorError) result.stderr += error.message;
    result.code = error instanceof UsageError || error instanceof CommanderError ? 2 : 1;
  } finally {
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
  }
  return { ...result, stderr: result.stderr.replaceAll(`${dir}/`, "") };
}
const json = async (line, files = {}) =>
  JSON.parse((await capacity(`${line} --from dump -o json`, files)).stdout);

test("shows each pool with bars, and GPUs that are idle but cordoned", async () => {
  const shown = await capacity("--from dump");
  expect(shown).toMatchObject({ code: 0, stderr: "" });
  expect(shown.stdout).toMatchInlineSnapshot(`
    "  RESOURCE        USE                   %     REQUESTED  OF     FREE  UNAVAILABLE
    ci: 2 nodes
      cpu             ███████████·········   56%  9          16     7     -
      memory          ███·················   12%  8Gi        64Gi   56Gi  -
      pods            █···················   <1%  2          220    218   -

    gpu: 2 nodes (1 active, 1 cordoned)
      cpu             ▒▒▒▒▒▒▒▒▒▒··········    0%  0          32     16    16
      memory          ▒▒▒▒▒▒▒▒▒▒··········    0%  0          128Gi  64Gi  64Gi
      nvidia.com/gpu  ██████████▒▒▒·······   50%  8          16     6     2
      pods            █▒▒▒▒▒▒▒▒▒··········   <1%  2          220    109   109

    █ requested  ▒ unused, on nodes that take no pods  · free
    "
  `);
  expect(await capacity("--from dump", { dump: toYaml(listOf(CLUSTER)) })).toEqual(shown);
  expect(await capacity("pools --from dump")).toEqual(shown);
});

test("fit gives each node's reason, for the workload among other manifests", async () => {
  const web = `kind: Service\nmetadata: {name: web}\n---\n${toYaml(deployment("web", 2))}`;
  const { code, stdout } = await capacity("fit -f web --from dump --check", { web });
  expect(code).toBe(1);
  expect(stdout).toMatchInlineSnapshot(`
    "3 copies of Deployment/web fit, on 1 of 4 nodes.
    Each requests cpu=2.
    That is 1 short of its 4 replicas.

    NODES  WHY NO MORE
    2      short of cpu
    1      taint gpu:NoSchedule is not tolerated
    1      cordoned

    NODE   POOL  FITS  WHY NO MORE
    ci-2   ci    3     short of 2 cpu
    ci-1   ci    0     short of 1 cpu
    gpu-1  gpu   0     taint gpu:NoSchedule is not tolerated
    gpu-2  gpu   0     cordoned
    "
  `);
});

test("JSON has the number `fits` even when it is zero", async () => {
  expect(await json("fit --requests cpu=2 --pool ci")).toMatchObject({
    fits: 3,
    nodes: [{ fits: 0 }, { fits: 3 }],
  });
  expect(await json("fit --requests cpu=2 --pool gpu")).toMatchObject({ fits: 0 });
  expect(await json("what-if node/ci-1")).toMatchObject({
    fits: false,
    nodes: ["ci-1"],
    shortfall: { cpu: "7" },
  });
});

test("a plain pod tolerates the taints that it is told to", async () => {
  const fits = async (flags) => (await json(`fit --requests ${GPU}=2${flags}`)).fits;
  expect(await fits("")).toBe(0);
  expect(await fits(" --tolerate gpu")).toBe(3);
  expect(await fits(" --tolerate other --tolerate gpu:NoSchedule")).toBe(3);
});

test("warns of a size whose unit is surely a slip", async () => {
  const { stderr } = await capacity("fit --from dump --requests memory=512m");
  expect(stderr).toContain("warning: memory=512m is in thousandths of a byte");
});

test("refuses a kind that would be taken for a custom one", async () => {
  const job = JSON.stringify({ ...deployment("a", 1), kind: "job" });
  expect(await capacity("fit --from dump -f job", { job })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("job:1: kind: must be one word that begins with a capital"),
  });
});

test("what-if takes names with commas", async () => {
  expect((await json("what-if ci-1,node/ci-2")).nodes).toEqual(["ci-1", "ci-2"]);
});

test("follows every page of a large cluster", async () => {
  const nodes = Array.from({ length: 1001 }, (_, at) => node(`n${at}`, { cpu: 2 }));
  const { fits, nodes: listed } = await json("fit --requests cpu=1", {
    dump: JSON.stringify(nodes),
  });
  expect([fits, new Set(listed.map((each) => each.node)).size]).toEqual([2002, 1001]);
});

test.each([
  [
    "nodes --sort-by cpu --class active",
    /^NAME.*\nci-1 +ci +active +7\/8 \(87%\).*\nci-2 .*\ngpu-1 .*\n$/,
  ],
  ["nodes -l zone -l zone!=a", /^NAME.*\nci-2 .*\n$/],
  ["node gpu-2", /Class: +cordoned[^]*default +serve +scheduled/],
  ["pods --pool ci --limit 1", /^NAMESPACE.*\ndefault +build .* Job\/build +cpu=7, memory=8Gi\n$/],
  ["free ci --minimum cpu=2 --adjust", /^memory +32Gi +24Gi +32Gi$/m],
  [
    "what-if -l zone=b",
    /would leave 1 of 1 pod with no place[^]*No controller would recreate:\n +kube-system\/dns/,
  ],
  ["pool ci --detail basic", /Nodes: +2 nodes\nPods: +2 scheduled\n$/],
  ["fit -f two --workload deployment/b", /^7 copies of Deployment\/b fit/],
])("%s", async (line, output) => {
  const two = toYaml(listOf([deployment("a", 2), deployment("b", 1)]));
  expect(await capacity(`--from dump ${line}`, { two })).toEqual({
    code: 0,
    stdout: expect.stringMatching(output),
    stderr: "",
  });
});

test("takes pools from a file, and from Titus' objects in a second dump", async () => {
  const titus = (kind, spec) => ({
    apiVersion: "config.com.netflix.titus/v1",
    kind,
    metadata: { name: "ci" },
    spec,
  });
  const files = {
    "pools.yaml": toYaml({ pools: [{ name: "west", selector: "zone=b" }] }),
    titus: JSON.stringify([
      titus("ResourcePoolConfig", { resourceShape: { cpu: 8, memoryMB: 32768 }, resourceCount: 3 }),
      titus("CapacityGroup", {
        capacityGroupName: "release",
        resourcePoolName: "ci",
        schedulerName: "kubeScheduler",
        instanceCount: 2,
        resourceDimensions: { cpu: 5, memoryMB: 8192 },
      }),
    ]),
  };
  expect(await json("--config pools.yaml --from titus", files)).toMatchObject([
    { name: "ci", origin: "ORIGIN_TITUS", size: 3, status: { notProvisionedShapes: 2 } },
    { name: "gpu", origin: "ORIGIN_NODES" },
    { name: "west", origin: "ORIGIN_CONFIG" },
  ]);
  const { stdout } = await capacity("pool ci --from dump --from titus", files);
  expect(stdout).toMatch(/^Size: +3 \(1 not provisioned\)$[^]*^release +cpu +10 +7 +3 +0$/m);
});

test("reports a malformed object, counts the rest, and keeps its name from the terminal", async () => {
  const dump = JSON.stringify([...CLUSTER, pod("bad\u001b[2J", { cpu: "lots" }, { node: "ci-2" })]);
  expect(await capacity("fit --requests cpu=2 --from dump", { dump })).toEqual({
    code: 0,
    stdout: expect.stringMatching(/^3 copies/),
    stderr: expect.stringContaining(
      "Pod default/bad\\u001b[2J is not counted: spec.containers[0].resources.requests[cpu]",
    ),
  });
  expect(await json("problems", { dump })).toMatchObject([{ kind: "Pod" }]);
});

test.each([
  [CLUSTER.slice(0, 4), "holds no pods"],
  [CLUSTER.slice(0, 5), "was it made without -A?"],
  [[...CLUSTER, { metadata: { name: "x" } }], "skipped 1 object with no kind"],
  [[...CLUSTER, { kind: "node" }], 'skipped 1 object of the kind "node"'],
])("warns of a dump that may be incomplete: %#", async (items, warning) => {
  expect(await capacity("--from dump", { dump: JSON.stringify(items) })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining(warning),
  });
});

test.each([
  ["--from cut", 2, "cut:1: ends in the middle of its JSON: the file is cut short"],
  ["--from bad", 2, "bad: holds no nodes"],
  [
    "fit --from dump -f bad",
    2,
    "bad:1: Deployment bad: spec.template.spec.containers[0].resources.requests[cpu]",
  ],
  [
    "fit --from dump -f dump",
    2,
    "choose one of Pod/build, Pod/dns, Pod/train, Pod/serve with --workload",
  ],
  ["fit --from dump -f bad --workload good", 2, 'holds no workload "good", only Deployment/bad'],
  ["fit --from dump", 2, "say what to fit"],
  ["fit --from - -f -", 2, "cannot both read standard input"],
  ["fit --from dump --requests cpu=2x", 2, '--requests[cpu]: "2x" is not a quantity'],
  ["fit --from dump --requests gpu=1", 2, "a full name such as nvidia.com/gpu"],
  ["fit --from dump --requests cpu=1 --pool cl", 1, "the pools are ci, gpu"],
  ["what-if --from dump", 2, "name the nodes to drain"],
  ["what-if --from dump ci-3", 1, 'no node is named "ci-3"'],
  ["pods --from dump --node ci-3", 1, 'no node is named "ci-3"'],
  ["nodes --from dump -l a=(", 2, "selector: expected"],
  ["ndoes", 2, 'did you mean "nodes"?'],
  ["--config dump", 2, "go with --from"],
  ["--from dump resize ci 3", 2, "takes no --from"],
  ["resize ci -5", 2, "from 0 up"],
  ["resize ci +2", 2, "not a change"],
  ["reserve ci", 2, "a name, or else --buffer"],
])("%s is refused", async (line, code, message) => {
  const files = {
    cut: JSON.stringify(listOf(CLUSTER)).slice(0, -40),
    bad: toYaml(deployment("bad", "lots")),
  };
  expect(await capacity(line, files)).toEqual({
    code,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

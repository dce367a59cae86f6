import { formatVector, parseVector } from "@paddock/resources";
import { expect, test } from "vitest";
import { node, pod, snapshotOf } from "./testing.ts";

const GPU = "nvidia.com/gpu";
const list = (cpu, memory, disk, network) => ({
  cpu,
  memory: `${memory}Mi`,
  "ephemeral-storage": `${disk}Mi`,
  "titus/network": `${network}M`,
});
const printed = (...figures) => formatVector(parseVector(list(...figures), ""));
const allocatable = (manifests, options) =>
  snapshotOf(manifests).pool("default").allocatable(options);
const adjusted = (has, used) =>
  formatVector(
    allocatable([node("n", has), pod("p", used, { node: "n" })], { adjust: true }).adjusted,
  );

test.each([
  {
    excludePreemptibles: false,
    first: [12, 48000, 150000, 3750],
    second: [20, 48000, 300000, 8000],
  },
  {
    excludePreemptibles: true,
    first: [24, 96000, 300000, 7500],
    second: [24, 112000, 350000, 9000],
  },
])(
  "example A, excluding preemptibles: $excludePreemptibles",
  ({ excludePreemptibles, first, second }) => {
    const result = allocatable(
      [
        node("a", list(32, 128000, 400000, 10000)),
        node("b", list(32, 128000, 400000, 10000)),
        pod("1", list(8, 16000, 50000, 1000), { node: "a" }),
        pod("2", list(4, 64000, 50000, 1000), { node: "a", preemptible: true }),
        pod("3", list(30, 32000, 100000, 2000), { node: "b" }),
      ],
      { minimum: parseVector(list(4, 8000, 0, 0), ""), adjust: true, excludePreemptibles },
    );
    expect(formatVector(result.adjusted)).toMatchObject(printed(...first));
    expect(formatVector(result.remaining)).toMatchObject(printed(...second));
    expect(Array.from(result.byNode, ([name, left]) => [name, formatVector(left)])).toMatchObject([
      ["a", printed(...second)],
      ["b", printed(2, 96000, 300000, 8000)],
    ]);
  },
);

test("the minimum is tested before the adjustment, and only active nodes count", () => {
  const manifests = [
    node("n", { cpu: 10, memory: 100 }),
    node("shut", { cpu: 10, memory: 100 }, { cordoned: true }),
    pod("p", { cpu: 2, memory: 90 }, { node: "n" }),
  ];
  const cpuWith = (cpu, adjust) =>
    formatVector(allocatable(manifests, { minimum: parseVector({ cpu }, ""), adjust }).adjusted)
      .cpu;
  expect([cpuWith(8, true), cpuWith(8, false), cpuWith("8001m", false)]).toEqual([
    "1",
    "8",
    undefined,
  ]);
});

test("fault 4: the adjustment works on a node with no titus/network", () => {
  for (const network of [{}, { "titus/network": 0 }]) {
    expect(adjusted({ cpu: 8, memory: "8Gi", ...network }, { cpu: 2, memory: "4Gi" }).cpu).toBe(
      "4",
    );
  }
});

test("fault 5: GPUs can be the dominant resource", () => {
  expect(adjusted({ cpu: 32, [GPU]: 8 }, { cpu: 8, [GPU]: 8 })).toMatchObject({
    cpu: "0",
    [GPU]: "0",
  });
});

test("fault 6: 29 of 100 cores leave 71, and part of a GPU is not free", () => {
  expect(adjusted({ cpu: 100, [GPU]: 8 }, { cpu: 29 })).toMatchObject({ cpu: "71", [GPU]: "5" });
});

test("case 3: without preemptibles, 8 GPUs are free but no node has more than 2", () => {
  const manifests = ["a", "b", "c", "d"].flatMap((name) => [
    node(name, { cpu: 8, [GPU]: 8 }),
    ...Array.from({ length: 8 }, (_, at) =>
      pod(`${name}${at}`, { [GPU]: 1 }, { node: name, preemptible: at < 2 }),
    ),
  ]);
  const free = (count) =>
    formatVector(
      allocatable(manifests, {
        minimum: parseVector({ [GPU]: count }, ""),
        excludePreemptibles: true,
      }).remaining,
    )[GPU];
  expect([free(2), free(8)]).toEqual(["8", undefined]);
});

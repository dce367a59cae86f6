import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { savedYaml, tempDir } from "@paddock/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatProblem, Problems } from "../problems.ts";
import { toYaml } from "../write.ts";
import { streamInput, streamObjects } from "./objects.ts";

const pod = (name, note = "") => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, annotations: { note } },
});
const listOf = (items) => ({
  apiVersion: "v1",
  items,
  kind: "List",
  metadata: { resourceVersion: "" },
});
const toJson = (value) => `${JSON.stringify(value, undefined, 4)}\n`;
const FORMATS = { json: toJson, yaml: toYaml };
const PODS = [
  pod("a", 'brackets ]} "in", a \\ string \\'),
  pod("b", "items:\n- not an item\n---\napiVersion: v1\n"),
  pod("c", "größe 🐎"),
];

function* cut(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function read(input, size = 65_536) {
  const problems = new Problems("dump");
  const chunks =
    typeof input === "string" || Buffer.isBuffer(input) ? cut(Buffer.from(input), size) : input;
  const objects = [];
  for await (const object of streamObjects(chunks, problems)) objects.push(object);
  return { objects, errors: problems.errors.map(formatProblem) };
}

describe.each(Object.entries(FORMATS))("%s", (_, write) => {
  const text = write(listOf(PODS));
  const utf16 = (content) => Buffer.from(content, "utf16le");

  test.each(
    Object.entries({
      "as kubectl writes it": text,
      "with a byte order mark": `\uFEFF${text}`,
      "with CRLF": text.replaceAll("\n", "\r\n"),
      "with CR alone": text.replaceAll("\n", "\r"),
      "as PowerShell saves it": utf16(`\uFEFF${text.replaceAll("\n", "\r\n")}`),
      "as big-endian UTF-16": utf16(`\uFEFF${text}`).swap16(),
      "without a final newline": text.trimEnd(),
      "from two commands": write(listOf(PODS.slice(0, 1))) + write(listOf(PODS.slice(1))),
      "from two files with marks": `\uFEFF${write(listOf([]))}\uFEFF${text}`,
      "as separate objects": PODS.map(write).join(""),
      "with --- between": [PODS[0], listOf([PODS[1]]), PODS[2]].map(write).join("---\n"),
      "as a bare list": write(PODS),
      "as lists in a list": write(listOf([listOf(PODS)])),
      "with its kind first": write({ kind: "List", items: PODS }),
    }),
  )("reads a list %s", async (_, input) => {
    for (const size of [7, 65_536])
      expect(await read(input, size)).toEqual({ objects: PODS, errors: [] });
  });

  test("gives the same objects wherever the chunks end", async () => {
    const note = fc.string({ unit: fc.constantFrom(...'\\\\"[]{},:-# \na'.split(""), "é", "🐎") });
    const pods = fc.array(
      note.map((value) => pod("p", value)),
      { minLength: 10, maxLength: 14 },
    );
    await fc.assert(
      fc.asyncProperty(pods, fc.integer({ min: 1, max: 9 }), async (objects, size) => {
        const dump = write(listOf(objects)).replaceAll("\n", "\r\n");
        expect(await read(dump, size)).toEqual({ objects, errors: [] });
      }),
      { seed: 5, numRuns: 6 },
    );
  });

  test("notices a file that was cut short, wherever that happens", async () => {
    const lastNeeded = text.lastIndexOf("List") + "List".length;
    for (let length = text.indexOf("items:") + 6 + 14; length < lastNeeded; length += 3) {
      const { errors } = await read(text.slice(0, length));
      expect(errors, text.slice(0, length)).toEqual([expect.stringContaining("cut short")]);
    }
  });

  test("gives the items of the API server's own lists their type", async () => {
    const items = PODS.map(({ metadata }) => ({ metadata }));
    expect((await read(write({ kind: "PodList", apiVersion: "v1", items }))).objects).toEqual(PODS);
  });

  test("leaves whole an object that merely has items", async () => {
    const order = { kind: "Order", items: [{ sku: 1 }], tags: ["a"] };
    expect(await read(write(order))).toEqual({ objects: [order], errors: [] });
  });

  test("gives the first object long before it has read the last", async () => {
    const many = Array.from({ length: 40 }, (_, at) => pod(`p${at}`, "x".repeat(50_000)));
    const bytes = Buffer.from(write(listOf(many)));
    let bytesRead = 0;
    function* counted() {
      for (const chunk of cut(bytes, 65_536)) yield ((bytesRead += chunk.length), chunk);
    }
    const lags = [];
    for await (const _ of streamObjects(counted(), new Problems("dump"))) {
      lags.push(bytesRead - lags.length * 50_000);
    }
    expect(lags).toHaveLength(40);
    expect(Math.max(...lags)).toBeLessThan(bytes.length / 4);
  });
});

test.each(savedYaml(JSON.stringify(listOf(PODS))))("reads a list %s", async (_, bytes) => {
  expect(await read(bytes)).toEqual({ objects: PODS, errors: [] });
});

test("reads items that are indented, among comments", async () => {
  const text =
    "# dump\nitems: # all\n\n  # first\n  - kind: Pod\n    on: 010\n# next\n  -\n    kind: Node\nkind: List\n";
  expect(await read(text)).toEqual({
    objects: [{ kind: "Pod", true: 8 }, { kind: "Node" }],
    errors: [],
  });
});

test("keeps the order and the anchors of items that need the full reader", async () => {
  const text = "items:\n- a: &x [1]\n- b: 2\n- c: *x\n- d: 4\nkind: List\n";
  expect((await read(text)).objects).toEqual([{ a: [1] }, { b: 2 }, { c: [1] }, { d: 4 }]);
});

test.each(["", "\n", "{}"])("finds no kind in %j", async (text) => {
  const { objects, errors } = await read(text);
  expect([objects.filter(({ kind }) => kind), errors]).toEqual([[], []]);
});

test.each([
  ['{"items": [\n{"a": 1},\n{"a": 1\n"hunter2": 2}\n]}', "dump:4: is not valid JSON"],
  ['{"items": [\n{"a": 1},\n{"a": hunter2}\n]}', "dump:3: starts a value that is not valid JSON"],
  ['{"items": [\n{},\n{}\n],\n"kind" "List"}', "dump:5: is not valid JSON"],
  ['{"items": [\n{"a": 1,\n}]}', "dump:3: is not valid JSON: remove the comma before }"],
  ['{"items": [\n{"a": 1 // hunter2\n}]}', "dump:2: has a // or /* comment"],
  ["items:\n- a: 1\n\tb: 2\nkind: List\n", "not with tabs"],
  ['{"items": []}\nerror: timed out', "dump:2: has text after its JSON ends: remove it"],
  [`{"a": ${"[".repeat(200)}`, "dump:1: is nested more than 100 levels deep"],
  ["a: 1\n---\nitems:\n- a: 1\n- a: *hunter2\nkind: List\n", "dump:5: has an alias with no anchor"],
  ["NAME STATUS\nnode-1 Ready\n", "dump:1: is not a Kubernetes object: give kubectl -o json"],
  [gzipSync("{}"), "dump:1: is compressed"],
])("names the line of a fault, and does not quote it: %#", async (input, message) => {
  const { errors } = await read(input);
  expect(errors).toEqual([expect.stringContaining(message)]);
  expect(errors.join()).not.toContain("hunter2");
});

test("gives up on a value that never ends", async () => {
  function* endless() {
    yield Buffer.from('{"items": [{},\n{"a": "');
    for (const filler = Buffer.alloc(2 ** 22, "x"); ;) yield filler;
  }
  expect((await read(endless())).errors).toEqual([expect.stringContaining("never ends")]);
});

test("names a file that cannot be opened", async () => {
  const path = join(tempDir(), "missing.json");
  await expect(read(streamInput(path).chunks)).rejects.toThrow(`${path}: no such file`);
});

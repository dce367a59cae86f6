import { mkdirSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Problems, toYaml } from "@paddock/documents";
import { savedYaml, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import { readBundle } from "./read.ts";
import { findWorkloads } from "./workloads.ts";

const yaml = (name, rest = "") =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n${rest}`;
const object = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } });

function folderOf(files) {
  const dir = tempDir();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
  return dir;
}

async function read(dir, paths = [""], ...rest) {
  const { manifests, errors, warnings } = await readBundle(
    paths.map((path) => join(dir, path)),
    ...rest,
  );
  const short = (text) => text.replaceAll(`${dir}/`, "");
  const found = manifests.map(({ json, source }) =>
    short(`${source.file}:${source.line} ${JSON.parse(json).metadata.name}`),
  );
  return { found, errors: errors.map(short), warnings: warnings.map(short) };
}

test("reads a folder as kubectl does, each file once, with every object's file and line", async () => {
  const dir = folderOf({
    "b.yaml": `# comment\n${yaml("b1")}---\n---\n${yaml("b2")}`,
    "a/deep/c.yml": yaml("c"),
    "list.json": JSON.stringify(
      { apiVersion: "v1", kind: "List", items: [object("item")] },
      null,
      1,
    ),
    "README.md": "not a manifest",
    "named.txt": yaml("named"),
  });
  expect(await read(dir, ["", "b.yaml", "named.txt"])).toEqual({
    found: [
      "a/deep/c.yml:1 c",
      "b.yaml:2 b1",
      "b.yaml:8 b2",
      "list.json:5 item",
      "named.txt:1 named",
    ],
    errors: [],
    warnings: [],
  });
});

test("follows a link to a file, and warns of what it leaves out", async () => {
  const dir = folderOf({ "set/LOUD.YAML": yaml("loud"), "shared.yaml": yaml("shared") });
  symlinkSync("../shared.yaml", join(dir, "set/link.yaml"));
  symlinkSync(".", join(dir, "set/loop"));
  const { found, warnings } = await read(dir, ["set"]);
  expect(found).toEqual(["set/link.yaml:1 shared"]);
  expect(warnings).toEqual([
    expect.stringMatching(/^set\/LOUD.YAML: skipped/),
    expect.stringMatching(/^set\/loop: skipped/),
  ]);
});

test("lets in generated names if asked, and takes two alike for two objects", async () => {
  const job = "apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: x-}\n";
  const dir = folderOf({ "a.yaml": `${job}---\n${job}` });
  const { found, errors } = await read(dir, [""], "shop", undefined, { generatedNames: true });
  expect([found.length, errors]).toEqual([2, []]);
});

test("reports every problem of every file at once", async () => {
  const dir = folderOf({
    "a.yaml": `${yaml("a")}---\n${yaml("a", "  namespace: shop\n")}---\n${yaml("a", "  namespace: other\n")}`,
    "b.yaml": "kind: Job\nmetadata: {generateName: x-}\n---\njust text\n",
    "c.yaml": `${yaml("123")}---\n${yaml("c", "spec:\n  size: [.inf]\n")}`,
    "d.yaml": "key: [\n",
    "kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
  });
  expect((await read(dir, ["", "absent"], "shop")).errors).toEqual([
    "absent: no such file or folder",
    "a.yaml:6: is the same object as the one at a.yaml:1",
    "b.yaml:1: apiVersion: is missing",
    "b.yaml:2: metadata.name: is missing: a set cannot track a generateName",
    expect.stringMatching(/^b.yaml:4: is not a Kubernetes object/),
    "c.yaml:4: metadata.name: YAML reads this as a number: put it in quotes",
    expect.stringMatching(/^c.yaml:11: spec.size\[0\]: is a number that JSON cannot hold/),
    expect.stringMatching(/^d.yaml:\d: /),
    expect.stringMatching(/^kustomization.yaml:1: is for kustomize/),
  ]);
});

test("a Helm chart gets one error, not one for each template", async () => {
  const dir = folderOf({ "web/Chart.yaml": "name: web", "web/templates/a.yaml": "{{ if .x }}" });
  expect((await read(dir)).errors).toEqual([expect.stringMatching(/^web: is a Helm chart/)]);
});

test("questions an empty file, and a kind that looks mistyped", async () => {
  const kinds = ["configmap", "ConfigMap.", "ＣonfigMap"];
  const documents = kinds.map((kind) => yaml("a").replace("ConfigMap", kind));
  const dir = folderOf({ "a.yaml": documents.join("---\n"), "export.yaml": "" });
  expect(await read(dir)).toMatchObject({
    errors: [7, 12].map((line) =>
      expect.stringContaining(`a.yaml:${line}: kind: must be one word`),
    ),
    warnings: [
      expect.stringContaining("a.yaml:2: kind: begins in lower case"),
      "export.yaml: holds no objects",
    ],
  });
});

test("reads numbers as kubectl does, and warns of one that it rounds", async () => {
  const dir = folderOf({
    "a.yaml": yaml("a", "mode: 0644\nbig: 9007199254740993\nexact: 9007199254740992\n"),
  });
  const { manifests, warnings } = await readBundle([dir]);
  expect(JSON.parse(manifests[0].json).mode).toBe(420);
  expect(warnings).toEqual([expect.stringContaining("a.yaml:6: big: has more digits")]);
});

test("refuses files that are too large together, before it reads any", async () => {
  const dir = folderOf({ "a.yaml": "", "b.yaml": "" });
  for (const name of ["a.yaml", "b.yaml"]) truncateSync(join(dir, name), 33 * 2 ** 20);
  await expect(read(dir)).rejects.toThrow("a set holds at most 64 MiB of files");
});

test("refuses too many objects before it parses them, and also where it must parse to count", async () => {
  const list = { kind: "List", items: ["a", "b", "c"].map(object) };
  const dir = folderOf({
    "broken.yaml": "---\nkind: [\n".repeat(3),
    "list.json": JSON.stringify(list),
  });
  const limits = { fileBytes: 1000, jsonBytes: 1000, objects: 2 };
  for (const file of ["broken.yaml", "list.json"]) {
    await expect(read(dir, [file], "x", limits)).rejects.toThrow("at most 2 objects");
  }
});

test("takes a set that is at its limits, and none that is past one", async () => {
  const dir = folderOf({ "a.yaml": `${yaml("a")}---\n${yaml("b")}` });
  const limits = { fileBytes: 1000, jsonBytes: 2 * JSON.stringify(object("a")).length, objects: 2 };
  expect((await read(dir, [""], "x", limits)).found).toHaveLength(2);
  await expect(read(dir, [""], "x", { ...limits, objects: 1 })).rejects.toThrow(
    "at most 1 objects",
  );
  await expect(
    read(dir, [""], "x", { ...limits, jsonBytes: limits.jsonBytes - 1 }),
  ).rejects.toThrow("of JSON");
});

test("a folder that the kubelet has mounted is read once", async () => {
  const dir = folderOf({ "..2030_01_31/a.yaml": yaml("a"), "..2030_01_31/sub/b.yaml": yaml("b") });
  symlinkSync("..2030_01_31", join(dir, "..data"));
  for (const name of ["a.yaml", "sub"]) symlinkSync(`..data/${name}`, join(dir, name));
  expect(await read(dir)).toEqual({
    found: ["..data/a.yaml:1 a", "..data/sub/b.yaml:1 b"],
    errors: [],
    warnings: [],
  });
});

const POD = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "a", annotations: { script: "é\nb\n", count: "1" } },
  spec: { priority: 1, containers: [{ name: "a" }] },
};

test.each(savedYaml(toYaml(POD)))("a manifest means the same %s", async (_, bytes) => {
  const { manifests, errors, warnings } = await readBundle([folderOf({ "a.yaml": bytes })]);
  expect([...manifests.map(({ json }) => JSON.parse(json)), ...errors, ...warnings]).toEqual([POD]);
  expect(findWorkloads(bytes, new Problems("a")).map(({ manifest }) => manifest)).toEqual([POD]);
});

import { expect, test } from "vitest";
import { formatProblem, Problems, readConfig } from "./index.ts";

function read(text) {
  const problems = new Problems("f");
  const config = readConfig(Buffer.from(text), problems, ["resources"]);
  return { config, errors: problems.errors.map(formatProblem) };
}

const manifest = (config) => `kind: Deployment
---
kind: ConfigMap
data:
  run.sh: |
    echo: "unclosed
      resources: none
  config: ${config}
`;

test("a config in a ConfigMap has the lines of the outer file", () => {
  const { config, errors } = read(manifest("|\n\n    # fleet\n    Resources:\n    - a"));
  expect(errors).toEqual([]);
  expect(config.get("Resources").items()[0].line).toBe(12);
});

test("so has its syntax error", () => {
  expect(read(manifest("|\n    resources:\n    - a: b: c")).errors).toEqual([
    expect.stringMatching(/^f:10: is not valid YAML/),
  ]);
});

test.each(['"resources:\\r\\n- a\\r\\n"', `'{"resources": ["a"]}'`, '"---\\n resources: [a]"'])(
  "a config quoted as %s is placed at its key",
  (quoted) => {
    const [item] = read(manifest(quoted)).config.get("resources").items();
    expect([item.text(), item.line]).toEqual(["a", 8]);
  },
);

test("a ConfigMap is found inside a List", () => {
  const list = { kind: "List", items: [{ kind: "ConfigMap", data: { c: "resources: [a]" } }] };
  expect(read(JSON.stringify(list)).config.json()).toEqual({ resources: ["a"] });
});

test.each([
  ["", "f:1: is empty"],
  ["# later\n---\n", "f:1: is empty"],
  [manifest("x"), "f:1: holds no config"],
  ["resources: [a]\n---\nresources: [b]", "f:3: is a second config, after the one on line 1"],
  [`${manifest('"resources: []"')}  old: "resources: []"`, "f:9: is a second config"],
])("%j is refused", (text, message) => {
  expect(read(text).errors).toEqual([expect.stringContaining(message)]);
});

import { damaged } from "@paddock/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fillBundle, placeholderProblems } from "./fill.ts";
import { setNameOf } from "./run.ts";

const source = { file: "job.yaml", line: 3 };
const bundleOf = (data) => [{ json: JSON.stringify({ data }), source }];
const subject = { name: "gpu-1", id: "01k", labels: { "example.com/bmc": "10.0.0.1" } };
const filled = (data, by = subject) => JSON.parse(fillBundle(bundleOf(data), by)[0].json).data;

test("fills values and keys at any depth, and leaves a shell's variables alone", () => {
  const script = "flash ${paddock.labels.example.com/bmc} ${HOME} $${paddock.name}";
  expect(
    filled({ "${paddock.name}.txt": [{ script, id: "run-${paddock.id}", count: 2 }] }),
  ).toEqual({
    "gpu-1.txt": [{ script: "flash 10.0.0.1 ${HOME} ${paddock.name}", id: "run-01k", count: 2 }],
  });
});

test("a value stays text, whatever it holds", () => {
  const name = '", "privileged": true, "x": "$& ${paddock.id}\n';
  expect(filled({ name: "${paddock.name}" }, { ...subject, name })).toEqual({ name });
});

test("a missing label names its manifest", () => {
  expect(() => filled({ a: "${paddock.labels.constructor}" })).toThrow(
    "job.yaml:3: gpu-1 has no value for ${paddock.labels.constructor}",
  );
});

test("a placeholder that nothing could fill is found before any run", () => {
  expect(placeholderProblems(bundleOf(["${paddock.node}", "${paddock.labels.a}"]))).toEqual([
    expect.stringContaining("job.yaml:3: ${paddock.node} is not one of"),
  ]);
});

test("a placeholder that is not closed is found too, however many follow", () => {
  expect(placeholderProblems(bundleOf(["run-${paddock.id", "${paddock.name hunter2"]))).toEqual([
    "job.yaml:3: ${paddock.id has no }",
    "job.yaml:3: ${paddock.name… has no }",
  ]);
  expect(placeholderProblems(bundleOf(["${paddock.".repeat(200_000)]))).toEqual([
    expect.stringMatching(/^.{1,400} has no \}$/),
  ]);
});

test("any text is refused or filled, and stands for itself once it is escaped", () => {
  const pieces = ["$", "{", "}", "${paddock.", "name", "labels.", "\\", '"', "${HOME}"];
  const placeholders = ["name", "id", "labels.example.com/bmc"].map((key) => `\${paddock.${key}}`);
  const texts = fc.string({ unit: fc.constantFrom(...placeholders, " a", "${HOME}") });
  const property = fc.property(damaged(texts, pieces), (text) => {
    const escaped = text.replace(/\$\{paddock\.[^}]*/g, "$$$&");
    expect(filled(escaped)).toBe(text);
    if (placeholderProblems(bundleOf(text)).length > 0) return;
    try {
      filled(text);
    } catch (error) {
      expect(error.message).toContain("job.yaml:3: gpu-1 has no value for ${paddock.labels.");
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("long names that differ only at their ends get different sets", () => {
  const names = ["a", "b"].map((end) => setNameOf("clean", `${"x.".repeat(100)}${end}`));
  expect(new Set(names).size).toBe(2);
  for (const name of names) expect(name).toMatch(/^paddock\.clean-[x.]{1,72}x-[0-9a-f]{12}$/);
});

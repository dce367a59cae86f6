import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runPaddock, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";

const check = (input, ...flags) => runPaddock(["check", "leasing", "-", ...flags], { input });

const GOOD = `paddock: {ttl: 10m}
resources:
- {type: project, names: [a, b], stat: dirty, paddock: {clean: {command: [sh]}}}
- {type: cluster, max-count: 3}
`;
const BAD = "resources:\n- {names: [a]}\n- {type: t, max-count: -1}\n";

test("a good config gets a summary, whatever its warnings", async () => {
  const { code, stdout, stderr } = await check(GOOD);
  expect(stderr).toBe('stdin:3: resources[0].stat: warning: unknown key: did you mean "state"?\n');
  expect(stdout).toMatch(/Static resources: +2\n/);
  expect(stdout).toMatch(/Cleaning: +on for project\n/);
  expect(code).toBe(0);
});

test("the summary can be JSON", async () => {
  expect(JSON.parse((await check(GOOD, "-o", "json")).stdout)).toMatchObject({
    valid: true,
    warnings: [{ file: "stdin", line: 3, key: "resources[0].stat" }],
    types: 2,
    staticResources: 2,
    dynamicTypes: 1,
    maxDynamicResources: 3,
    helpers: {
      reap: ["project", "cluster"],
      clean: ["project"],
      setup: [],
      teardown: [],
      retire: ["cluster"],
    },
  });
});

test("types that lease a pool's nodes are named, with their set-up", async () => {
  const config = `resources:
  - {type: gpu-node, paddock: {pool: gpu, setup: {command: [sh]}}}
  - {type: cpu-node, state: dirty, paddock: {pool: cpu}}`;
  const { stdout } = await check(config);
  expect(stdout).toMatch(/Pool types: +gpu-node, cpu-node \(served only beside capacity\)\n/);
  expect(stdout).toMatch(/Set-up: +on for gpu-node\n/);
  expect(stdout).toMatch(/Outside janitor: +needed for cpu-node,/);
});

test("a bad config exits 2 with every error, in either form", async () => {
  const plain = await check(BAD);
  expect(plain).toMatchObject({ code: 2, stdout: "" });
  expect(plain.stderr).toMatch(/^stdin:2: resources\[0\].type: .*\nstdin:3: /);
  const json = await check(BAD, "-o", "json");
  expect(json.code).toBe(2);
  expect(JSON.parse(json.stdout)).toMatchObject({
    valid: false,
    errors: [{ line: 2 }, { line: 3 }],
  });
});

test("a missing file exits 2", async () => {
  const { code, stderr } = await runPaddock(["check", "leasing", "absent.yaml"]);
  expect(stderr).toMatch("absent.yaml: no such file");
  expect(code).toBe(2);
});

test("warns of programs and token files that this machine lacks, and still passes", async () => {
  const dir = tempDir();
  writeFileSync(join(dir, "good.sh"), "", { mode: 0o755 });
  writeFileSync(join(dir, "plain"), "", { mode: 0o644 });
  const steps = [
    "command: [./good.sh]",
    "url: 'http://127.0.0.1/', token-file: plain",
    "command: [./absent.sh]",
    "command: [./plain]",
    "command: [no-such-program]",
    "command: [./good.sh now]",
    "url: 'http://127.0.0.1/', token-file: absent",
  ];
  const entries = steps.map(
    (step, n) => `- {type: t${n}, names: [r${n}], paddock: {clean: {${step}}}}`,
  );
  const file = join(dir, "leasing.yaml");
  writeFileSync(file, ["resources:", ...entries].join("\n"));
  const { code, stderr } = await runPaddock(["check", "leasing", file]);
  expect(stderr.trim().split("\n")).toEqual([
    expect.stringMatching(/:4: .*command: warning: ".*absent.sh" is missing/),
    expect.stringMatching(/:5: .*command: warning: ".*plain" is not executable/),
    expect.stringMatching(/:6: .*command: warning: "no-such-program" is not on .* PATH/),
    expect.stringMatching(/:7: .*command: warning: is one word/),
    expect.stringMatching(/:8: .*token-file: warning: ".*absent" is missing/),
  ]);
  expect(code).toBe(0);
});

test("says which types would stay dirty without a janitor", async () => {
  const { stdout } = await check(`resources:
- {type: static, state: dirty, names: [a]}
- {type: dynamic, state: dirty, max-count: 1}
- {type: cleaned, state: dirty, names: [b], paddock: {clean: {command: [sh]}}}
- {type: built, state: dirty, max-count: 1, paddock: {setup: {command: [sh]}}}
- {type: ready, names: [c]}
`);
  expect(stdout).toMatch(/Outside janitor: +needed for static, dynamic, whose/);
  expect((await check(GOOD)).stdout).not.toContain("janitor");
});

import { runPaddock } from "@paddock/testing";
import { expect, test } from "vitest";

const check = (input, ...flags) => runPaddock(["check", "leasing", "-", ...flags], { input });

const GOOD = `paddock: {ttl: 10m}
resources:
- {type: project, names: [a, b], stat: dirty, paddock: {clean: {command: [wipe]}}}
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

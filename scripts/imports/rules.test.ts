import { expect, test } from "vitest";
import { checkImports } from "./rules.ts";

const dirs = ["cli", "services/leasing", "services/quota"].concat(
  ["api", "runtime", "store", "resources", "testing"].map((name) => `libs/${name}`),
);
const check = (files) =>
  checkImports({
    files: new Map(Object.entries(files)),
    workspaces: new Map(dirs.map((dir) => [`@paddock/${dir.split("/").at(-1)}`, dir])),
    dependencies: { zod: "4.6.7", loose: "^1.0.0" },
    devDependencies: { vitest: "4.1.12" },
  });

const DOMAIN = "services/leasing/src/domain/queue.ts";

test.each([
  ["cli/src/main.ts", "@paddock/leasing/settings"],
  ["cli/src/main.ts", "../../package.json"],
  ["services/leasing/src/service.ts", "@paddock/store"],
  ["libs/store/src/open.ts", "node:fs"],
  ["libs/store/src/open.ts", "zod/mini"],
  ["libs/store/src/open.test.ts", "@paddock/testing"],
  ["libs/store/src/testing/engines.ts", "vitest"],
  ["libs/store/test/harness.ts", "@paddock/testing"],
  ["tests/crash.test.ts", "@paddock/leasing"],
  [DOMAIN, "./limits.ts"],
  [DOMAIN, "@paddock/store/memory"],
  ["services/leasing/src/domain/queue.test.ts", "node:assert"],
])("%s may import %s", (file, specifier) => {
  expect(check({ [file]: `import "${specifier}";` })).toEqual([]);
});

test.each([
  ["libs/store/src/open.ts", "@paddock/leasing", "one way"],
  ["libs/store/src/open.test.ts", "@paddock/leasing", "one way"],
  ["libs/testing/src/index.ts", "@paddock/cli", "one way"],
  ["services/leasing/src/service.ts", "@paddock/cli", "one way"],
  ["services/leasing/src/service.ts", "@paddock/quota", "never imports another"],
  ["cli/src/main.ts", "../../libs/store/src/open.ts", "stay in its workspace"],
  ["tests/crash.test.ts", "../libs/store/src/open.ts", "stay in its workspace"],
  ["libs/store/src/open.ts", "../../../scripts/build.js", "stay in its workspace"],
  ["libs/store/src/open.ts", "@paddock/testing", "only tests"],
  ["libs/store/src/open.ts", "./testing/engines.ts", "only tests"],
  [DOMAIN, "node:fs", "pure"],
  [DOMAIN, "@paddock/api/leasing", "pure"],
  [DOMAIN, "@paddock/runtime", "pure"],
  [DOMAIN, "../store/tables.ts", "pure"],
  ["libs/store/src/open.ts", "left-pad", "add it to dependencies"],
  ["libs/store/src/open.ts", "vitest", "add it to dependencies"],
  ["libs/store/src/open.ts", "loose", "pin ^1.0.0"],
])("%s may not import %s", (file, specifier, why) => {
  expect(check({ [file]: `import "${specifier}";` })).toEqual([expect.stringContaining(why)]);
});

test.each([
  'import type { A } from "node:fs";',
  'export * from "node:fs";',
  'export { a } from "node:fs";',
  'const load = () => import("node:fs");',
  'type A = import("node:fs").Stats;',
])("sees %s, and gives its line", (statement) => {
  const text = `// import "node:os";\nconst µ = 'import "node:os"';\n${statement}`;
  expect(check({ [DOMAIN]: text })).toEqual([expect.stringContaining(`${DOMAIN}:3: "node:fs"`)]);
});

test("finds a cycle through several libraries, but none through a test", () => {
  const files = {
    "libs/api/src/a.ts": 'import "@paddock/runtime";',
    "libs/runtime/src/a.ts": 'import "@paddock/store";',
  };
  expect(check({ ...files, "libs/store/src/a.test.ts": 'import "@paddock/api";' })).toEqual([]);
  expect(check({ ...files, "libs/store/src/a.ts": 'import "@paddock/api";' })).toEqual([
    "libraries form a cycle: libs/api -> libs/runtime -> libs/store -> libs/api",
  ]);
});

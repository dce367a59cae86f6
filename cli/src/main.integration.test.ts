import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, freePortBase, runPaddock, startPaddock, tempDir } from "@paddock/testing";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };

test("--version prints the package's", async () => {
  const expected = { code: 0, stdout: `${manifest.version}\n`, stderr: "" };
  expect(await runPaddock(["--version"])).toEqual(expected);
});

test.each(["dev", "serve", "doctor"])("%s --help has examples", async (command) => {
  const { code, stdout } = await runPaddock([command, "--help"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining(`Examples:\n  paddock ${command}`)]);
});

test.each([
  [["nonsense"], "unknown command"],
  [["lease", "status", "--nonsense"], "unknown option"],
  [["serve"], "missing required argument"],
  [["serve", "nonsense"], "leasing"],
  [["serve", "leasing", "--port-base", "many"], "--port-base"],
  [["serve", "leasing", "--data-dir", "a", "--database-url", "postgres://b"], "not both"],
  [["dev", "--nats-url", "nats://127.0.0.1:1"], "unknown option"],
  [["doctor", "--server", "no port"], "not an address"],
])("bad usage gives one line and exit code 2: %j", async (args, cause) => {
  const { code, stdout, stderr } = await runPaddock(args, { cwd: tempDir() });
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toMatch(/^paddock: .*\n(\(Did you mean .*\n)?$/);
  expect(stderr).toContain(cause);
});

test("serve takes variables, refuses a taken port in one line, and stops on SIGTERM", async () => {
  const [cwd, port] = [tempDir(), await freePortBase()];
  writeFileSync(join(cwd, "fleet.yaml"), "resources: [{ type: board, names: [b1] }]");
  const env = { PADDOCK_PORT_BASE: String(port), PADDOCK_LEASING_CONFIG: "fleet.yaml" };
  const server = await startPaddock(["serve", "leasing"], { cwd, env });
  await eventually(async () => {
    expect((await fetch(`http://127.0.0.1:${port + 1}/metric?type=board`)).status).toBe(200);
  });

  const second = await runPaddock(["serve", "leasing", "--data-dir", "other"], { cwd, env });
  expect(second.stderr).toMatch(/^paddock: port \d+ is in use[^\n]*\n$/);
  expect(second.code).toBe(1);

  server.signal("SIGTERM");
  expect(await server.exited).toEqual({ code: 0, signal: null });
});

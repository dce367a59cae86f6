import { expect, test } from "vitest";
import { type ExecPlugin, runPlugin } from "./exec.ts";

const apiVersion = "client.authentication.k8s.io/v1";

function run(script: string, more: Partial<ExecPlugin> = {}) {
  const plugin = { apiVersion, command: process.execPath, args: ["-e", script], ...more } as const;
  return runPlugin(plugin, { server: "https://c" }, { OURS: "a" }, new AbortController().signal);
}

test("gives the plugin its variables and its ExecCredential, and reads the expiry", async () => {
  const script = `const { OURS, ITS, KUBERNETES_EXEC_INFO } = process.env;
    const token = OURS + ITS + KUBERNETES_EXEC_INFO;
    console.log(JSON.stringify({ status: { token, expirationTimestamp: "2030-01-01T01:00:00+01:00" } }))`;
  const spec = { interactive: false, cluster: { server: "https://c" } };
  expect(
    await run(script, { env: [{ name: "ITS", value: "b" }], provideClusterInfo: true }),
  ).toEqual({
    authorization: `Bearer ab${JSON.stringify({ apiVersion, kind: "ExecCredential", spec })}`,
    expiresAtMs: Date.UTC(2030, 0, 1),
  });
});

test.each([
  ["console.error('log in\\nagain'); process.exit(3) // hunter2", {}, "failed (3): log in again"],
  ["console.log('hunter2')", {}, "did not print an ExecCredential"],
  ["console.log('{\"status\":{}}')", {}, "did not print an ExecCredential"],
  ["", { command: "/no/plugin", installHint: "get it\nhere" }, "is not installed: get it here"],
])("names a failure, but neither arguments nor output: %s", async (script, more, message) => {
  const error = await run(script, more).catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain("hunter2");
});

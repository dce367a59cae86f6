import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { SERVICE_NAMES } from "@paddock/client/settings";
import { runPaddock } from "@paddock/testing";
import { expect } from "vitest";

const CONTEXTS = {
  lab: ["--server=127.0.0.1:7400", "--token-stdin", "--allow-plaintext-token", "--use"],
  apart: [
    ...SERVICE_NAMES.map((service) => `--${service}-server=${service}.example.com:7400`),
    "--tls-server-name=paddock",
  ],
  ci: ["--server=paddock.example.com:7400", "--tls", "--token-command=cat token"],
};

/** Saves contexts in `home/`, and in `contexts.json` what each command then printed. */
export async function recordContexts(releaseDir: string): Promise<void> {
  const run = async (args: string[]): Promise<string> => {
    const env = { XDG_CONFIG_HOME: join(releaseDir, "home") };
    const { code, stdout, stderr } = await runPaddock(args, { env, input: "only-an-example" });
    expect(code, stderr).toBe(0);
    return stdout;
  };
  for (const [name, flags] of Object.entries(CONTEXTS))
    await run(["context", "set", name, ...flags]);
  const printed = [];
  for (const words of [["list"], ...Object.keys(CONTEXTS).map((name) => ["get", name])]) {
    const args = ["context", ...words, "-o", "json"];
    printed.push({ args, answer: JSON.parse(await run(args)) });
  }
  writeFileSync(join(releaseDir, "contexts.json"), `${JSON.stringify(printed, undefined, 2)}\n`);
}

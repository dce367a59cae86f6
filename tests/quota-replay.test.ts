import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  eventually,
  freePortBase,
  runCommand,
  sharedFile,
  startPaddock,
  tempDir,
} from "@paddock/testing";
import { expect, test } from "vitest";

const [replay, scenarios] = ["quota/replay.mjs", "quota/data/scenarios.json"].map(sharedFile);

test.skipIf(!replay || !scenarios)(
  "the sandbox does what HNC was recorded doing, less its faults",
  { timeout: 300_000 },
  async () => {
    const dir = tempDir();
    const port = `${await freePortBase()}`;
    const dev = await startPaddock(["dev", "--empty", "--data-dir", dir, "--port-base", port]);
    const env = join(dir, "env");
    await eventually(() => expect(existsSync(env), dev.stderr()).toBe(true), {
      timeoutMs: 120_000,
    });

    // Most of a scenario is waiting, so all run at once.
    const flags = ["--correct", "--parallel", "13", "--timeout", "60000"];
    const command = [process.execPath, replay, scenarios, ...flags];
    const { code, stdout, stderr } = await runCommand([
      "sh",
      "-c",
      '. "$0" && exec "$@"',
      env,
      ...command,
    ]);
    expect(stdout, stderr).toContain("13 passed, 0 failed");
    expect(code).toBe(0);
  },
);

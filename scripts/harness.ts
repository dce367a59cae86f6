import { startVitest, type TestUserConfig } from "vitest/node";
import { globalSetup, setupFiles } from "../vitest.config.ts";
import { ROOT } from "./build/root.ts";

/**
 * Runs a file that is no part of the suite, with the integration tests' setup.
 * If it fails, Vitest sets `process.exitCode`.
 */
export async function runInHarness(file: string, options: TestUserConfig): Promise<void> {
  const vitest = await startVitest("test", [], {
    run: true,
    config: false,
    root: ROOT,
    include: [file],
    globalSetup,
    setupFiles,
    ...options,
  });
  await vitest.close();
}

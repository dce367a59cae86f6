import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const INTEGRATION = ["**/*.integration.test.ts", "tests/**/*.test.ts"];
const IGNORED = ["**/node_modules/**", "**/dist/**", "**/.*/**"];
export const setupFiles = ["libs/testing/src/setup-file.ts"];
export const globalSetup = ["scripts/test-setup.ts"];

// A worker keeps its modules from file to file, since loading them anew took longer than most tests.
// So a test must put back whatever global it changes.
const isolate = false;

// The timeouts only catch hangs, so they leave room for two cores that are busy with other work.
export default defineConfig({
  test: {
    // Most of these tests wait on other processes, so it takes more workers than cores to fill them.
    maxWorkers: Math.ceil(1.5 * availableParallelism()),
    projects: [
      {
        test: {
          name: "unit",
          include: ["**/*.test.ts"],
          exclude: [...INTEGRATION, ...IGNORED],
          setupFiles,
          isolate,
          testTimeout: 30_000,
          hookTimeout: 30_000,
        },
      },
      {
        test: {
          name: "integration",
          include: INTEGRATION,
          exclude: IGNORED,
          setupFiles,
          isolate,
          globalSetup,
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});

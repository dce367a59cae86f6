// Follows the manual as a newcomer would. Only the ports are ours.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import {
  cleanUp,
  eventually,
  freePortBase,
  runCommand,
  startCommand,
  testProgram,
} from "@paddock/testing";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/build/root.ts";
import { checkEvents } from "./events.ts";
import { blocksOf, patternOf, type Step, stepsOf } from "./pages.ts";

const TIMEOUT_MS = 360_000;
/** A person takes a moment to type these, which look at what goes on in the background. */
const LOOKS = /^paddock (why|quota tree|capacity fit|lease status) ?/;

async function terminal() {
  // In the checkout, so that npm finds the package and Node resolves its name.
  const cwd = mkdtempSync(join(ROOT, ".paddock-test-"));
  cleanUp(() => rmSync(cwd, { recursive: true, force: true, maxRetries: 3 }));
  const grpcurl = await testProgram("grpcurl");
  const env = {
    PADDOCK_PORT_BASE: String(await freePortBase()),
    KUBECACHEDIR: join(cwd, "kube-cache"),
    PATH: [process.env.PATH, dirname(grpcurl.path)].join(delimiter),
  };
  writeFileSync(join(cwd, "variables"), "");

  async function startSandbox(command: string) {
    const sandbox = await startCommand(["sh", "-c", `exec ${command}`], { cwd, env });
    cleanUp(async () => {
      sandbox.signal("SIGTERM");
      await sandbox.exited;
    });
    await eventually(() => expect(sandbox.stdout(), sandbox.stderr()).toContain("is ready"), {
      timeoutMs: 180_000,
    });
  }

  async function type({ command, shown }: Step) {
    const script = `exec 2>&1; . ./variables; set -a\n${command}\nstatus=$?; export -p > variables; exit $status`;
    const { code, stdout } = await runCommand(["sh", "-c", script], { cwd, env });
    const isRefusal = shown.some((line) => line.startsWith("paddock:"));
    expect({ command, code, stdout }).toEqual({
      command,
      code: isRefusal ? 1 : 0,
      stdout: expect.stringMatching(patternOf(shown)),
    });
    return stdout;
  }

  async function follow(page: string) {
    const steps = stepsOf(page);
    expect(steps.length).toBeGreaterThan(2);
    for (const step of steps) {
      if (step.command.startsWith("npm start")) await startSandbox(step.command);
      // That is what runs this.
      else if (step.command.startsWith("npm test")) continue;
      else if (LOOKS.test(step.command)) await eventually(() => type(step));
      else await type(step);
    }
  }
  return { cwd, follow, type };
}

test("the README's commands and its program work", { timeout: TIMEOUT_MS }, async () => {
  const { cwd, follow, type } = await terminal();
  await follow("README.md");
  writeFileSync(join(cwd, "program.mjs"), blocksOf("README.md", "ts").join());
  await type({ command: "node program.mjs", shown: ["gpu-"] });

  // The demo has made every service speak, which is the moment to check the events' reference.
  const subjects = await checkEvents(await type({ command: 'printf %s "$NATS_URL"', shown: [] }));
  expect(new Set([...subjects].map((subject) => subject.split(".")[1])).size).toBe(5);
});

test(
  "the tutorial and the integration guide print what they show",
  { timeout: TIMEOUT_MS },
  async () => {
    const { follow } = await terminal();
    await follow("docs/tutorial.md");
    await follow("docs/integrating.md");
  },
);

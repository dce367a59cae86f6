import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describeExit, startProgram } from "@paddock/process";
import { sleep, systemClock } from "@paddock/runtime";
import { fileText } from "@paddock/runtime/encoding";
import { LARGEST_BODY_BYTES } from "@paddock/runtime/limits";
import { readFileWithin } from "@paddock/runtime/reading";
import type { CommandAction } from "../domain/config.ts";
import { type Action, naming, parseOutput, type StepContext, type StepInput } from "./action.ts";

const STOP_GRACE_MS = 5000;
const LAST_WORDS_MS = 500;
/** Characters of what a command prints. */
const KEPT_AT_EACH_END = 1024 * 1024;

export const runCommand: Action<CommandAction> = async (action, input, context) => {
  const folder = await mkdtemp(join(tmpdir(), "paddock-step-"));
  const outputFile = join(folder, "output.json");
  try {
    await writeFile(outputFile, "");
    await run(commandLine(action, input), environment(input, context, outputFile), input, context);
    const output = readFileWithin(outputFile, LARGEST_BODY_BYTES);
    return parseOutput(fileText(await output.catch(naming("its output file"))));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
};

function commandLine({ command, janitorArgs }: CommandAction, { resource }: StepInput): string[] {
  const [program, ...rest] = command;
  const janitor = `--${resource.type.split("-").at(-1)}=${resource.name}`;
  return [program, ...(janitorArgs ? [janitor] : []), ...rest];
}

function environment(
  input: StepInput,
  { trace }: StepContext,
  outputFile: string,
): NodeJS.ProcessEnv {
  // The service's own settings can hold its database password.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("PADDOCK_"));
  return {
    ...Object.fromEntries(inherited),
    PADDOCK_STEP: input.step,
    PADDOCK_RESOURCE: input.resource.name,
    PADDOCK_TYPE: input.resource.type,
    PADDOCK_PARTS: input.parts.map(({ name }) => name).join(),
    PADDOCK_LEASE_ID: input.leaseId,
    PADDOCK_FENCING_TOKEN: String(input.fencingToken),
    PADDOCK_OUTPUT_FILE: outputFile,
    TRACEPARENT: trace.traceparent,
  };
}

async function run(
  command: string[],
  env: NodeJS.ProcessEnv,
  input: StepInput,
  { signal }: StepContext,
): Promise<void> {
  const program = await startProgram(command, { env, stdio: "pipe" });
  const { stdin, stdout, stderr } = program.child;
  const closed = new AbortController();
  void once(program.child, "close").finally(() => closed.abort());

  let printed = "";
  for (const stream of [stdout, stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      printed += text;
      // A cut can split user data, which then escapes masking, so it is far from both shown ends.
      if (printed.length > 3 * KEPT_AT_EACH_END) {
        printed = printed.slice(0, KEPT_AT_EACH_END) + printed.slice(-KEPT_AT_EACH_END);
      }
    });
  }
  // A command need not read its input.
  stdin?.on("error", () => undefined).end(JSON.stringify(input));

  const stop = (): void => void program.stop(STOP_GRACE_MS);
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  const exit = await program.exited;
  signal.removeEventListener("abort", stop);

  // Something that it started in another group may keep the pipes open.
  await sleep(systemClock, LAST_WORDS_MS, closed.signal);
  for (const stream of [stdout, stderr]) stream?.destroy();
  if (exit.code === 0 && !signal.aborted) return;
  throw new Error(`the command ${describeExit(exit)}${printed.trim() && `: ${printed.trim()}`}`);
}

import type { Readable } from "node:stream";
import { startProgram, type Exit } from "@paddock/process";
import { cleanUp } from "./clean-up.ts";
import { tempDir } from "./files.ts";
import { provided } from "./provided.ts";

// A developer's own sandbox, cluster, collector or npm run must not reach into a test.
const SCRUBBED = /^(PADDOCK_|OTEL_|KUBE|NATS_|BOSKOS_URL$|INIT_CWD$)/;

export interface RunOptions {
  /** Added to our environment, less its `PADDOCK_*`, `OTEL_*` and `KUBE*`. Undefined removes one. */
  readonly env?: NodeJS.ProcessEnv;
  /** All of its standard input. */
  readonly input?: string | Uint8Array;
  readonly cwd?: string;
  /** No file that it writes can grow past this, as if the disk were full. */
  readonly fileLimitBytes?: number;
}

export interface Running {
  readonly pid: number;
  /** What it has written so far. */
  stdout(this: void): string;
  stderr(this: void): string;
  /** Signals this process alone, as `kill` would, and none that it started. */
  signal(this: void, name: NodeJS.Signals): void;
  /** Resolves once it has exited and all of its output is read. */
  readonly exited: Promise<Exit>;
}

export interface Finished {
  /** Null if a signal ended it. */
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** Starts the bundled `paddock` command. It is killed when the test ends. */
export function startPaddock(args: readonly string[], options?: RunOptions): Promise<Running> {
  return startCommand([process.execPath, provided("paddockBundle"), ...args], options);
}

export function runPaddock(args: readonly string[], options?: RunOptions): Promise<Finished> {
  return runCommand([process.execPath, provided("paddockBundle"), ...args], options);
}

/** {@link startPaddock} for any other program. */
export async function startCommand(
  command: readonly string[],
  { env, input, cwd, fileLimitBytes }: RunOptions = {},
): Promise<Running> {
  const inherited = Object.entries(process.env).filter(([name]) => !SCRUBBED.test(name));
  const program = await startProgram([...fileLimit(fileLimitBytes), ...command], {
    // Nor must their saved contexts.
    env: { ...Object.fromEntries(inherited), XDG_CONFIG_HOME: tempDir(), ...env },
    cwd,
    stdio: "pipe",
  });
  const { pid, child } = program;
  cleanUp(async () => {
    program.signal("SIGKILL");
    await program.exited;
  });
  // It may exit without reading its input.
  child.stdin?.on("error", () => {}).end(input);
  return {
    pid,
    stdout: collect(child.stdout),
    stderr: collect(child.stderr),
    signal: (name) => void child.kill(name),
    exited: new Promise((resolve) => {
      child.once("close", (code, signal) => resolve({ code, signal }));
    }),
  };
}

export async function runCommand(
  command: readonly string[],
  options?: RunOptions,
): Promise<Finished> {
  const { exited, stdout, stderr } = await startCommand(command, options);
  const { code } = await exited;
  return { code, stdout: stdout(), stderr: stderr() };
}

function fileLimit(bytes: number | undefined): string[] {
  if (bytes === undefined) return [];
  // POSIX counts in blocks of 512 bytes.
  return ["sh", "-c", 'ulimit -f "$0" && exec "$@"', String(Math.ceil(bytes / 512))];
}

function collect(stream: Readable | null): () => string {
  let text = "";
  stream?.setEncoding("utf8").on("data", (chunk: string) => {
    text += chunk;
  });
  return () => text;
}

import { isatty } from "node:tty";
import type { HeldLease } from "@paddock/client";
import { type Exit, type Program, ProgramStartError, startProgram } from "@paddock/process";
import { messageOf, UsageError } from "@paddock/runtime/errors";
import { describeRevocation, describeNotice } from "@paddock/words/leasing";
import { childEnvironment } from "../context/target.ts";
import { withPaddock } from "../shared/connect.ts";
import { exitCodeOf, interruptible } from "../shared/interrupt.ts";
import type { ServerOptions } from "../shared/options.ts";
import { note } from "../shared/output.ts";
import { leaseEnvironment } from "./environment.ts";
import type { RequestOptions } from "./request-options.ts";
import { inRunSpan, traceEnvironment } from "./run-span.ts";
import { warnOfStates } from "./states.ts";
import { toRequest, waitForLease } from "./waiting.ts";

const FORWARDED = ["SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"] as const;
/** A terminal sends these to the whole foreground group, and a second Ctrl-C often means "now". */
const FROM_KEYBOARD = ["SIGINT", "SIGQUIT"] as const;

interface Options extends RequestOptions, ServerOptions {
  readonly releaseAs: string;
  readonly rideOutOutages?: boolean;
  readonly killAfter: number;
  readonly noticeSignal?: NodeJS.Signals;
}

interface Job {
  readonly command: string[];
  /** What the command inherits, besides the lease's variables. */
  readonly env: NodeJS.ProcessEnv;
}

export async function run(words: string[], options: Options): Promise<void> {
  const { type, command } = splitAtDashes(words, process.argv);
  const { releaseAs, rideOutOutages } = options;
  const request = { ...toRequest(type, options), returnState: releaseAs };
  warnOfStates({ "--release-as": releaseAs });
  await interruptible(async (signal) => {
    process.exitCode = await withPaddock(options, (paddock, tracing) =>
      inRunSpan(tracing, async (context) => {
        const lease = await waitForLease(paddock, request, { signal, context, rideOutOutages });
        const env = {
          ...childEnvironment(options, "leasing", process.env),
          ...traceEnvironment(context),
        };
        return runUnder(lease, { command, env }, options);
      }),
    );
  });
}

/** Commander drops the `--`, and only that tells a type from the first word of a command. */
function splitAtDashes(words: readonly string[], argv: readonly string[]) {
  const dashes = argv.indexOf("--");
  const command = dashes < 0 ? [] : argv.slice(dashes + 1);
  const before = words.length - command.length;
  if (command.length === 0 || before < 0) {
    throw new UsageError(
      "put the command after --, as in: paddock lease run gpu-node -- ./train.sh",
    );
  }
  if (before > 1) throw new UsageError("give one type before --, and any others with --also");
  if (before === 1 && words[0] === "") throw new UsageError("the type cannot be empty");
  return { type: before === 1 ? words[0] : undefined, command };
}

/** Runs the command, gives the lease back, and returns the code to exit with. */
async function runUnder(lease: HeldLease, job: Job, options: Options): Promise<number> {
  let exit: Exit;
  try {
    exit = await supervise(lease, job, options);
  } catch (error) {
    // The command never ran, so the resources go back in the state they came in.
    await release(lease, lease.latest.state);
    if (!(error instanceof ProgramStartError)) throw error;
    note(`paddock: ${error.message}`);
    return error.code === "ENOENT" ? 127 : 126;
  }
  const stoppedByLoss = lease.signal.aborted;
  await release(lease, options.releaseAs);
  if (stoppedByLoss) return 1;
  // The release may be the first we hear of a loss.
  lease.signal.throwIfAborted();
  return exit.signal ? exitCodeOf(exit.signal) : (exit.code ?? 1);
}

async function supervise(lease: HeldLease, { command, env }: Job, options: Options): Promise<Exit> {
  const environment = leaseEnvironment(lease, env);
  for (const name of environment.inFiles) {
    note(`paddock: ${name} is too long for the environment; ${name}_FILE names a file with it`);
  }
  // A command that may read the terminal has to stay in the terminal's foreground group.
  const ownGroup = !isatty(0);
  const signals = ownGroup ? [...FORWARDED, ...FROM_KEYBOARD] : FORWARDED;
  let program: Program | undefined;
  const forward = (name: NodeJS.Signals) => program?.signal(name);
  const stop = () => {
    note(`paddock: ${messageOf(lease.signal.reason)}; stopping the command`);
    void program?.stop(options.killAfter);
  };
  const tell = (notice: string): void => {
    note(`paddock: ${notice}`);
    if (options.noticeSignal) forward(options.noticeSignal);
  };
  for (const name of signals) process.on(name, forward);
  try {
    program = await startProgram(command, { env: environment.env, stdio: "inherit", ownGroup });
    lease.onRevocation((notice) =>
      tell(`lease ${lease.id} will be revoked ${describeRevocation(notice)}`),
    );
    lease.onNotice((notice) => tell(describeNotice(notice)));
    lease.signal.addEventListener("abort", stop);
    return await program.exited;
  } finally {
    lease.signal.removeEventListener("abort", stop);
    for (const name of signals) process.off(name, forward);
    environment.removeFiles();
  }
}

/** The command's exit code matters more than a release that the TTL will make good. */
async function release(lease: HeldLease, state: string): Promise<void> {
  try {
    await lease.release(state);
  } catch (error) {
    note(`paddock: lease ${lease.id} was not released, and will expire: ${messageOf(error)}`);
  }
}

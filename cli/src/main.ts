import { codeOf, OperatorError, UsageError } from "@paddock/runtime/errors";
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addCapacityCommand } from "./capacity/command.ts";
import { addCheckCommand } from "./check/command.ts";
import { addDemoCommand } from "./demo/command.ts";
import { addDevCommand } from "./dev/command.ts";
import { addDoctorCommand } from "./doctor/command.ts";
import { addEventsCommand } from "./events/command.ts";
import { addGraphCommand } from "./graph/command.ts";
import { addLeaseCommand } from "./lease/command.ts";
import { addMaintenanceCommand } from "./maintenance/command.ts";
import { addQuotaCommand } from "./quota/command.ts";
import { addServeCommand } from "./serve/command.ts";
import { addWhyCommand } from "./why/command.ts";

const FOOTER = `
Start with "paddock dev". Each command's --help has examples.
Exit codes: 0 done, 1 refused, timed out or failed, 2 bad usage or input.`;

function createProgram(): Command {
  // Subcommands inherit these settings, so they come first.
  const program = new Command("paddock")
    .description(manifest.description)
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, "paddock:")) })
    .addHelpText("after", FOOTER);
  addDevCommand(program);
  addDemoCommand(program);
  addServeCommand(program);
  addLeaseCommand(program);
  addMaintenanceCommand(program);
  addCapacityCommand(program);
  addGraphCommand(program);
  addQuotaCommand(program);
  addWhyCommand(program);
  addEventsCommand(program);
  addCheckCommand(program);
  addDoctorCommand(program);
  return program;
}

/** Prints what went wrong, and gives the exit code. Only a bug of ours gets a stack. */
function report(error: unknown): number {
  // Commander has printed already. It also throws to end --help and --version.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const expected = error instanceof OperatorError || (error instanceof Error && "syscall" in error);
  console.error("paddock:", expected ? error.message : error);
  return error instanceof UsageError ? 2 : 1;
}

process.stdout.on("error", (error) => {
  // A reader such as `head` has had enough.
  if (codeOf(error) === "EPIPE") process.exit();
  process.exit(report(error));
});
// There is nowhere left to say so, and a held lease must still be released.
process.stderr.on("error", () => {});

try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = report(error);
}

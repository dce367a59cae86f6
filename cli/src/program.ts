import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addBackupCommand, addRestoreCommand } from "./backup/command.ts";
import { addCapacityCommand } from "./capacity/command.ts";
import { addCheckCommand } from "./check/command.ts";
import { addCompletionCommand } from "./completion/command.ts";
import { addContextCommand } from "./context/command.ts";
import { addDemoCommand } from "./demo/command.ts";
import { addDevCommand } from "./dev/command.ts";
import { addDoctorCommand } from "./doctor/command.ts";
import { addEventsCommand } from "./events/command.ts";
import { addGraphCommand } from "./graph/command.ts";
import { addLeaseCommand } from "./lease/command.ts";
import { addMaintenanceCommand } from "./maintenance/command.ts";
import { addQuotaCommand } from "./quota/command.ts";
import { addServeCommand } from "./serve/command.ts";
import { addCredentialOptions } from "./shared/options.ts";
import { refuseSecondValues } from "./shared/repeats.ts";
import { addWhyCommand } from "./why/command.ts";

const FOOTER = `
Start with "paddock dev". Each command's --help has examples.
Exit codes: 0 done, 1 refused, timed out or failed, 2 bad usage or input.`;

/** The whole command tree. Each command loads its own code only when it is run. */
export function createProgram(): Command {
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
  addBackupCommand(program);
  addRestoreCommand(program);
  addContextCommand(program);
  addCompletionCommand(program);
  addCredentialOptions(program);
  refuseSecondValues(program);
  return program;
}

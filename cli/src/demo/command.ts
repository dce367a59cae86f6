import { type Command, Option } from "commander";
import { durationMs, examples, serverOption, type ServerOptions } from "../shared/options.ts";

export interface DemoOptions extends ServerOptions {
  readonly pause: number;
}

export function addDemoCommand(program: Command): void {
  program
    .command("demo")
    .description(
      "play a narrated minute against the sandbox's sample fleet, and check what it says",
    )
    .addOption(
      new Option("--pause <duration>", "the time to read each step")
        .argParser(durationMs)
        .default(2000, "2s"),
    )
    .addOption(serverOption())
    .addHelpText("after", examples("paddock demo", "paddock demo --pause 0s"))
    .action(async (options: DemoOptions) => (await import("./demo.ts")).demo(options));
}

// Commander keeps a repeated flag's last value and drops the rest without a word.
import type { Command, Option } from "commander";
import { isConnectionOption } from "./options.ts";

/** Their flags are settings, which a chart's extra arguments or `npm start --` may override. */
const SERVERS = new Set(["serve", "dev"]);

/** The help is what decides, so that it cannot differ from what happens. */
export function addsUp({ description, variadic }: Option): boolean {
  return variadic || description.includes("may be repeated");
}

/** An alias or a wrapper sets these, and its user overrides them. */
function isOverridable(option: Option): boolean {
  return option.long === "--output" || isConnectionOption(option);
}

/** Makes each flag that takes one value refuse a second, in the whole tree of commands. */
export function refuseSecondValues(command: Command): void {
  if (SERVERS.has(command.name())) return;
  for (const option of command.options) {
    if (!option.required || addsUp(option) || isOverridable(option)) continue;
    let first: string | undefined;
    command.on(`option:${option.name()}`, (value: string) => {
      first ??= value;
      if (value !== first)
        command.error(`error: ${option.long} takes one value, and was given two`);
    });
  }
  command.commands.forEach(refuseSecondValues);
}

import type { Argument, Command, Option } from "commander";
import type { Surface } from "./surface.ts";

/** Every command under this one, with its arguments, its flags and their variables. */
export function addCommands(surface: Surface, command: Command, above = "command"): void {
  const subject = `${above} ${command.name()}`;
  surface.add(subject, ...command.aliases().map((alias) => `has the alias ${alias}`));
  for (const [at, argument] of command.registeredArguments.entries()) {
    if (argument.required) surface.add(subject, `needs argument ${at + 1}`);
    surface.add(`${subject} argument ${at + 1}`, ...valueTraits(argument));
  }
  for (const option of command.options) {
    const flag = option.long ?? option.short;
    if (option.mandatory) surface.add(subject, `needs ${flag}`);
    surface.add(`${subject} ${flag}`, ...optionTraits(option));
  }
  for (const below of command.commands) addCommands(surface, below, subject);
}

function optionTraits(option: Option): string[] {
  // A service's flag leaves its default and its variable to the runtime, and only tells of them.
  const [, fallback, variable = option.envVar] =
    /\((?:default: (.*), )?env: (\w+)\)$/.exec(option.description) ?? [];
  return [
    ...(option.short ? [`has the short form ${option.short}`] : []),
    ...(option.required ? [] : ["stands alone"]),
    ...(option.required || option.optional ? valueTraits(option, choicesIn(option.flags)) : []),
    ...(fallback ? [`defaults to ${JSON.stringify(fallback)}`] : []),
    ...(variable ? [`reads ${variable}`] : []),
  ];
}

function choicesIn(flags: string): string[] | undefined {
  return /<(\w+(?:\|\w+)+)>/.exec(flags)?.[1]?.split("|");
}

function valueTraits(value: Argument | Option, choices = value.argChoices): string[] {
  return [
    ...(choices?.map((choice) => `takes ${JSON.stringify(choice)}`) ?? ["takes string"]),
    ...(value.variadic ? ["may be several"] : []),
    ...(value.defaultValue === undefined
      ? []
      : [`defaults to ${JSON.stringify(value.defaultValue)}`]),
  ];
}

// Every command and flag, from the same tree that parses them.
import { createProgram } from "@paddock/cli/program";
import { type Command, Help, type Option } from "commander";
import { code, page, prose, table } from "./markdown.ts";

/** The group of flags that every client command has. */
const CONNECTION = "Connection:";
const help = new Help();

export function flagsPage(): string {
  const commands = below(createProgram());
  const connection = commands.map((command) => optionsOf(command).filter(isConnection));
  return page(
    "Commands and flags",
    "[The command line](../cli.md) explains them, and each command's `--help` has examples.",
    "## Connecting",
    "Every command that calls a server takes these.",
    flagTable(connection.reduce((most, some) => (some.length > most.length ? some : most))),
    ...commands.flatMap(describe),
  );
}

function below(parent: Command): Command[] {
  const visible = help.visibleCommands(parent);
  return parent.commands
    .filter((command) => visible.includes(command))
    .flatMap((command) => [command, ...below(command)]);
}

function nameOf(command: Command): string {
  return command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
}

const isConnection = (option: Option): boolean => option.helpGroupHeading === CONNECTION;
const optionsOf = (command: Command): Option[] => command.options.filter(({ hidden }) => !hidden);

function describe(command: Command): string[] {
  const name = nameOf(command);
  const heading = `${command.parent?.parent ? "###" : "##"} ${name}`;
  const usage = `${code(`${name} ${command.usage()}`)}: ${prose(command.description())}.`;
  if (name === "paddock dev") return [heading, usage, ...describeDev(command)];
  const parameters = command.registeredArguments
    .filter((parameter) => parameter.description)
    .map(
      (parameter) => `- ${code(parameter.name())}: ${prose(help.argumentDescription(parameter))}`,
    );
  return [
    heading,
    usage,
    parameters.join("\n"),
    flagTable(optionsOf(command).filter((option) => !isConnection(option))),
  ];
}

/** It takes most of `serve`'s flags, which need not be listed twice. */
function describeDev(dev: Command): string[] {
  const serve = dev.parent?.commands.find((command) => command.name() === "serve");
  const missingFrom = (other: Command | undefined) => (option: Option) =>
    !other?.options.some(({ flags }) => flags === option.flags);
  const absent = serve?.options.filter(missingFrom(dev)).map(({ long = "" }) => code(long));
  return [
    `It takes the flags of [\`serve\`](#paddock-serve) but for ${absent?.join(", ")}, and these:`,
    flagTable(optionsOf(dev).filter(missingFrom(serve))),
  ];
}

function flagTable(options: readonly Option[]): string {
  const rows = options.map((option) => [
    code(option.flags) + (option.mandatory ? " (required)" : ""),
    prose(help.optionDescription(option)),
  ]);
  return table(["Flag", "Meaning"], rows);
}

import type { Argument, Command, Option } from "commander";

export interface Candidate {
  readonly value: string;
  readonly description?: string;
}

/** `files` leaves it to the shell. */
export type Completion = readonly Candidate[] | "files";

/** How far the words before the cursor have come. */
interface Place {
  readonly command: Command;
  readonly operands: number;
  /** The option whose value comes next. */
  readonly awaiting: Option | undefined;
  readonly optionsEnded: boolean;
}

/** What may stand for the last of `words`, which are those after `paddock` up to the cursor. */
export function complete(
  program: Command,
  words: readonly string[],
  contexts: () => readonly string[],
): Completion {
  const typed = words.at(-1) ?? "";
  const all = offer(walk(program, words.slice(0, -1)), typed, contexts);
  return all === "files" ? all : all.filter(({ value }) => value.startsWith(typed));
}

function walk(program: Command, words: readonly string[]): Place {
  let [command, operands, optionsEnded] = [program, 0, false];
  let awaiting: Option | undefined;
  for (const word of words) {
    if (awaiting) awaiting = undefined;
    else if (optionsEnded) operands += 1;
    else if (word === "--") optionsEnded = true;
    else if (/^-./.test(word)) awaiting = optionTakingValue(command, word);
    else {
      const child = command.commands.find((each) =>
        [each.name(), ...each.aliases()].includes(word),
      );
      if (child) command = child;
      else operands += 1;
    }
  }
  return { command, operands, awaiting, optionsEnded };
}

function offer(place: Place, typed: string, contexts: () => readonly string[]): Completion {
  const { command, operands, awaiting, optionsEnded } = place;
  if (awaiting) return valuesOf(awaiting, contexts);
  if (optionsEnded) return "files";

  const [, flag] = /^(--[\w-]+)=/.exec(typed) ?? [];
  if (flag) {
    const option = optionTakingValue(command, flag);
    const values = option ? valuesOf(option, contexts) : [];
    return values === "files" ? values : values.map(({ value }) => ({ value: `${flag}=${value}` }));
  }
  const help = command.createHelp();
  if (typed.startsWith("-")) {
    return help
      .visibleOptions(command)
      .map(({ long, short, description }) => ({ value: long ?? short ?? "", description }));
  }
  if (command.commands.length > 0) {
    return help.visibleCommands(command).map((child) => ({
      value: child.name(),
      description: child.summary() || child.description(),
    }));
  }
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[operands] ?? (last?.variadic ? last : undefined);
  return argument ? valuesOf(argument, contexts) : [];
}

function optionTakingValue(command: Command, flag: string): Option | undefined {
  return command.options.find(
    ({ long, short, required }) => required && [long, short].includes(flag),
  );
}

/** The kind of a value shows in its placeholder, as in `--ca-file <file>`. */
function valuesOf(slot: Option | Argument, contexts: () => readonly string[]): Completion {
  const choices = slot.argChoices ?? (slot.name() === "context" ? contexts() : undefined);
  if (choices) return choices.map((value) => ({ value }));
  const placeholder = "flags" in slot ? (/<(.*)>/.exec(slot.flags)?.[1] ?? "") : slot.name();
  return /file|path|dir/i.test(placeholder) ? "files" : [];
}

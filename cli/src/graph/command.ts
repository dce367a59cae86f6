import { UsageError } from "@paddock/runtime/errors";
import { type Command, InvalidArgumentError, Option } from "commander";
import { lazyActions } from "../shared/lazy.ts";
import {
  clientCommand,
  count,
  examples,
  integerBetween,
  nonEmpty,
  positiveDurationMs,
  repeated,
  serverOption,
  offerNames,
} from "../shared/options.ts";

const lazy = lazyActions(() => import("./actions.ts"));

export function addGraphCommand(program: Command): void {
  const graph = program
    .command("graph")
    .description("apply sets of manifests in order, and follow their runs")
    .addHelpText(
      "after",
      examples(
        "paddock graph diff -f manifests/ --name shop",
        "paddock graph apply -f manifests/ --name shop -n shop",
        "paddock graph delete shop",
      ),
    );
  addWritingCommands(graph.commandsGroup("Changing the cluster:"));
  addReadingCommands(graph.commandsGroup("Looking around:"));
}

function addWritingCommands(graph: Command): void {
  const apply = clientCommand(graph, "apply", "make the cluster hold a set, and prune what left it")
    .addOption(filenameOption().makeOptionMandatory())
    .requiredOption("--name <name>", "the set's name", nonEmpty);
  refuse(apply, "--dry-run [mode]", "`paddock graph diff` shows what apply would change");
  addRunOptions(addSetOptions(apply))
    .option(
      "--owner <subject>",
      "user:NAME or group:NAME, to share the set with; may be repeated, and replaces earlier ones",
      repeated(subject),
    )
    .addHelpText(
      "after",
      examples(
        "paddock graph apply -f manifests/ --name shop -n shop",
        "# Let a team read, apply and delete it too",
        "paddock graph apply -f manifests/ --name shop --owner group:team-a",
        "# Do not wait for readiness that no other write depends on",
        "helm template shop ./chart | paddock graph apply -f - --name shop --wait=false",
      ),
    )
    .action(lazy("apply"));

  const remove = named(clientCommand(graph, "delete", "delete a set's objects, in reverse order"));
  refuse(
    remove,
    "-f, --filename <path>",
    "a set is deleted by its name, which `paddock graph list` shows",
  );
  addRunOptions(remove)
    .option("--ignore-not-found", "succeed if there is no such set")
    .addHelpText("after", examples("paddock graph delete shop --timeout 10m"))
    .action(lazy("deleteSet"));

  named(clientCommand(graph, "cancel", "stop a run; nothing is undone"), "or a run's id")
    .addHelpText("after", examples("# Every unfinished run of a set", "paddock graph cancel shop"))
    .action(lazy("cancel"));
}

function addReadingCommands(graph: Command): void {
  const diff = clientCommand(graph, "diff", "show what apply would change, and write nothing")
    .addOption(filenameOption().makeOptionMandatory())
    .option("--name <name>", "the set's name; without it, nothing is shown as pruned", nonEmpty);
  addSetOptions(diff)
    .addHelpText("after", "\nExit codes: 0 the same, 1 different, 2 an error.")
    .addHelpText("after", examples("paddock graph diff -f manifests/ --name shop -n shop"))
    .action(lazy("diff"));

  offerNames(clientCommand(graph, "list", "list sets, or runs"))
    .option("--runs", "list runs, latest first")
    .addOption(
      new Option("--name <name>", "only the runs with this name")
        .argParser(nonEmpty)
        .implies({ runs: true }),
    )
    .option("--limit <n>", "stop after this many (default: all)", count)
    .addHelpText(
      "after",
      examples("paddock graph list", "paddock graph list --runs --name shop --limit 5"),
    )
    .action(lazy("list"));

  named(clientCommand(graph, "get", "show a set's latest run, with each result"), "or a run's id")
    .option("-w, --watch", "follow the run to its end, and exit as apply would")
    .addOption(new Option("--objects", "list the set's inventory instead").conflicts("watch"))
    .addHelpText("after", examples("paddock graph get shop", "paddock graph get shop --objects"))
    .action(lazy("get"));

  named(graph.command("show").description("draw a set's order, as last applied or from files"))
    .addOption(filenameOption())
    .addOption(namespaceOption())
    .addOption(
      new Option("-o, --output <format>", "the drawing's language")
        .choices(["dot", "mermaid"])
        .default("dot"),
    )
    .addOption(serverOption())
    .addHelpText(
      "after",
      examples(
        "paddock graph show shop | dot -Tsvg > shop.svg",
        "paddock graph show -f manifests/ -o mermaid",
      ),
    )
    .action(lazy("show"));
}

/** The name may come alone, or after the flag that `apply` needs. */
function named(command: Command, alternative?: string): Command {
  return command
    .argument("[name]", ["the set's name", alternative].filter(Boolean).join(", "), nonEmpty)
    .option("--name <name>", "the same, as a flag", nonEmpty);
}

/** Answers a flag of kubectl's with what to do instead. */
function refuse(command: Command, flags: string, instead: string): void {
  const option = new Option(flags).hideHelp();
  command.addOption(option).on(`option:${option.name()}`, () => {
    throw new UsageError(`there is no ${option.short ?? option.long} here: ${instead}`);
  });
}

function filenameOption(): Option {
  const about = "a file, a folder (read recursively) or - for stdin; may be repeated";
  return new Option("-f, --filename <path>", about).argParser(repeated(nonEmpty));
}

function namespaceOption(): Option {
  const about = 'for the namespaced objects that name none (default: "default")';
  return new Option("-n, --namespace <namespace>", about).argParser(nonEmpty);
}

function addSetOptions(command: Command): Command {
  return command
    .addOption(namespaceOption())
    .option("--force-conflicts", "take over fields that another manager owns")
    .option("--recreate", "delete and create an object whose immutable fields changed")
    .option("--allow-empty", "accept a set with no objects, which prunes all that it held")
    .addOption(new Option("-R, --recursive", "as for kubectl; always on").hideHelp())
    .allowExcessArguments()
    .hook("preAction", ({ args }) => {
      // A shell has usually made these out of `-f *.yaml`.
      if (args.length === 0) return;
      throw new UsageError(
        `unexpected argument ${JSON.stringify(args[0])}: each path needs its own -f, which also takes a folder`,
      );
    });
}

function addRunOptions(command: Command): Command {
  return command
    .addOption(
      new Option("--wait [true|false]", "false waits only for what another write depends on")
        .argParser(trueOrFalse)
        .default(true),
    )
    .option(
      "--timeout <duration>",
      "how long each object may take (default: 5m)",
      positiveDurationMs,
    )
    .option("--concurrency <n>", "the most writes in flight (default: 32)", integerBetween(1, 256));
}

function subject(text: string): string {
  if (/^(user|group):./.test(text)) return text;
  throw new InvalidArgumentError("Write user:NAME or group:NAME.");
}

function trueOrFalse(text: string): boolean {
  if (text === "true" || text === "false") return text === "true";
  throw new InvalidArgumentError("Write --wait=true or --wait=false.");
}

import { type Command, InvalidArgumentError, Option } from "commander";
import { lazyActions } from "../shared/lazy.ts";
import { clientCommand, count, examples, nonEmpty, repeated } from "../shared/options.ts";

const lazy = lazyActions(() => import("./actions.ts"));

export function addQuotaCommand(program: Command): void {
  const quota = program
    .command("quota")
    .description("limit what trees of namespaces may hold")
    .addHelpText(
      "after",
      examples(
        "kubectl create namespace research",
        "paddock quota set research pods=50 requests.cpu=100",
        "paddock quota create vision --parent research",
        "paddock quota tree",
      ),
    );
  addReadingCommands(quota.commandsGroup("Looking around:"));
  addWritingCommands(quota.commandsGroup("Changing the tree:"));
}

function addReadingCommands(quota: Command): void {
  clientCommand(quota, "tree", "show each tree of namespaces, with the use of its quotas")
    .argument("[namespace]", "show only this namespace and its descendants", nonEmpty)
    .option("-A, --all", "also show namespaces that are in no tree and have no quota")
    .addHelpText("after", examples("paddock quota tree", "paddock quota tree org -o json"))
    .action(lazy("tree"));

  clientCommand(quota, "describe", "show what a namespace has left, and which quota binds")
    .argument("<namespace>", "the namespace", nonEmpty)
    .addHelpText("after", examples("paddock quota describe team-a"))
    .action(lazy("describe"));

  clientCommand(quota, "check", "say whether a workload would fit; exits 1 if not")
    .argument("[resource=amount...]", "amounts to check, beside any files", eachOf(amountToCheck))
    .option(
      "-f, --filename <path>",
      "a file or folder, or - for standard input; may be repeated",
      repeated(nonEmpty),
    )
    .option("-n, --namespace <name>", "for whatever names no namespace", nonEmpty, "default")
    .addHelpText(
      "after",
      examples(
        "paddock quota check -f deployment.yaml -n team-a",
        "paddock quota check -n team-a leases.paddock.dev/gpu-node=2",
      ),
    )
    .action(lazy("check"));

  clientCommand(quota, "denials", "list what quotas have refused, newest first")
    .argument("[namespace]", "only those in this namespace, or by its quotas", nonEmpty)
    .option("--limit <n>", "stop after this many", count, 50)
    .addHelpText("after", examples("paddock quota denials team-a"))
    .action(lazy("denials"));
}

function addWritingCommands(quota: Command): void {
  const change = (name: string, description: string): Command =>
    clientCommand(quota, name, description).option(
      "--dry-run",
      "have it checked, and change nothing",
    );
  const nameOption = (): Option =>
    new Option("--name <name>", "the quota, if the namespace has several").argParser(nonEmpty);

  change("set", "set limits on a namespace and its descendants together")
    .argument("<namespace>", "the namespace", nonEmpty)
    .argument(
      "[resource=limit...]",
      "limits to add or change; RESOURCE- removes one",
      eachOf(limitOrRemoval),
    )
    .addOption(nameOption())
    .option(
      "--scope <scope>",
      "count only such pods, such as BestEffort; may be repeated",
      repeated(nonEmpty),
    )
    .option(
      "--priority-class <name>",
      "count only pods of such a class; may be repeated",
      repeated(nonEmpty),
    )
    .addOption(
      new Option("--unscoped", "count everything again").conflicts(["scope", "priorityClass"]),
    )
    .option("--audit", "record what it would deny, and allow it")
    .option("--no-audit", "enforce it again")
    .addHelpText(
      "after",
      examples(
        "paddock quota set org pods=50 requests.memory=1Ti",
        "# Stop limiting pods, and limit leases",
        "paddock quota set org pods- leases.paddock.dev/gpu-node=4",
        "paddock quota set org --name urgent --priority-class high pods=5",
      ),
    )
    .action(lazy("set"));

  change("unset", "delete a quota")
    .argument("<namespace>", "its namespace", nonEmpty)
    .addOption(nameOption())
    .addHelpText("after", examples("paddock quota unset org --name urgent"))
    .action(lazy("unset"));

  change("create", "create a namespace under a parent")
    .argument("<name>", "the new namespace", nonEmpty)
    .requiredOption("--parent <namespace>", "its parent", nonEmpty)
    .addHelpText("after", examples("paddock quota create team-c --parent org"))
    .action(lazy("create"));

  change("move", "give a namespace another parent, with all that is below it")
    .argument("<name>", "the namespace", nonEmpty)
    .option("--parent <namespace>", "its new parent", nonEmpty)
    .addOption(new Option("--root", "give it no parent").conflicts("parent"))
    .addHelpText("after", examples("paddock quota move legacy --parent org"))
    .action(lazy("move"));
}

/** With no amount, it is to be removed. */
export type Limit = [resource: string, amount?: string];

/** Takes commas as well as spaces, as `kubectl create quota --hard` and `paddock capacity` do. */
function eachOf<Item extends Limit>(parse: (text: string) => Item) {
  return (text: string, earlier: readonly Item[] = []): Item[] => {
    const all = [...earlier, ...text.split(",").filter(Boolean).map(parse)];
    const twice = all.find(([name], at) => all.findIndex(([other]) => other === name) < at);
    if (twice) throw new InvalidArgumentError(`${JSON.stringify(twice[0])} is given twice.`);
    return all;
  };
}

function limit(text: string): [resource: string, amount: string] {
  const [, resource, amount] = /^([^=]+)=(.+)$/.exec(text.trim()) ?? [];
  if (resource && amount) return [resource, amount];
  throw new InvalidArgumentError("Write it like pods=10 or requests.memory=64Gi.");
}

function amountToCheck(text: string): [resource: string, amount: string] {
  if (/\.(?:ya?ml|json)$/.test(text)) throw new InvalidArgumentError("Put -f before a file.");
  return limit(text);
}

function limitOrRemoval(text: string): Limit {
  return /^[^=]+-$/.test(text) ? [text.slice(0, -1)] : limit(text);
}

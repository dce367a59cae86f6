import { UsageError } from "@paddock/runtime/errors";
import { type Command, Option } from "commander";
import { lazyActions } from "../shared/lazy.ts";
import {
  clientCommand,
  count,
  durationMs,
  examples,
  nonEmpty,
  offerNames,
  repeated,
  selectorOption,
} from "../shared/options.ts";
import {
  amount,
  pairs,
  percent,
  poolOption,
  preemptiblesOption,
  readsCluster,
  resources,
  someOf,
  taint,
  taintKey,
  target,
} from "./options.ts";

const lazy = lazyActions(() => import("./actions.ts"));

const NODE_CLASSES = ["active", "bootstrapping", "cordoned", "broken", "leaving", "excluded"];
const POD_CLASSES = ["scheduled", "queued", "finished", "withdrawn"];

export function addCapacityCommand(program: Command): void {
  const capacity = readsCluster(program.command("capacity"))
    .description("see what is free and what fits, and size pools")
    .allowExcessArguments()
    .helpCommand(true)
    .hook("preSubcommand", handDownOptions)
    .addHelpText(
      "after",
      examples(
        "# Each pool, with bars for its use",
        "paddock capacity",
        "paddock capacity fit -f job.yaml",
        "# Any cluster, with no server",
        "kubectl get nodes,pods -A -o json | paddock capacity --from -",
      ),
    )
    .action(lazy("overview"));
  addLookingCommands(capacity.commandsGroup("Looking around:"));
  addAskingCommands(capacity.commandsGroup("Asking what would happen:"));
  addChangingCommands(capacity.commandsGroup("Changing pools:"));
}

/** So that `capacity --from dump.json nodes` means what it seems to. */
function handDownOptions(parent: Command, child: Command): void {
  for (const option of parent.options) {
    const name = option.attributeName();
    if (parent.getOptionValueSource(name) !== "cli") continue;
    if (!child.options.some(({ long }) => long === option.long)) {
      throw new UsageError(`${child.name()} changes a live cluster, and takes no ${option.long}`);
    }
    child.setOptionValueWithSource(name, parent.getOptionValue(name), "cli");
  }
}

function reading(capacity: Command, name: string, description: string): Command {
  return readsCluster(capacity.command(name).description(description).allowExcessArguments(false));
}

function changing(capacity: Command, name: string, description: string): Command {
  return clientCommand(capacity, name, description)
    .allowExcessArguments(false)
    .argument("<pool>", "the pool's name", nonEmpty);
}

function addLookingCommands(capacity: Command): void {
  reading(capacity, "pool", "show a pool: its nodes, what is stranded, and how large it should be")
    .alias("pools")
    .argument("[name]", "without one, every pool is shown in brief", nonEmpty)
    .addOption(
      new Option("--detail <level>", "how much to show of one pool")
        .choices(["basic", "standard", "full"])
        .default("full"),
    )
    .addHelpText(
      "after",
      examples("paddock capacity pool gpu", "paddock capacity pool gpu -o json | jq .sizing"),
    )
    .action(lazy("pool"));

  offerNames(
    reading(capacity, "nodes", "list nodes with their class and use, or show one with its pods"),
  )
    .alias("node")
    .argument("[name]", "a node's name", nonEmpty)
    .addOption(poolOption("only this pool's"))
    .addOption(selectorOption("only those with these labels"))
    .option(
      "--class <classes>",
      `only these: ${NODE_CLASSES.join(", ")}; may be repeated`,
      someOf(NODE_CLASSES),
    )
    .option("--sort-by <resource>", "the fullest in this resource first", nonEmpty)
    .addHelpText(
      "after",
      examples(
        "paddock capacity nodes --pool gpu --sort-by cpu",
        "paddock capacity nodes --class cordoned,broken",
      ),
    )
    .action(lazy("nodes"));

  reading(capacity, "pods", "list pods with their effective requests")
    .addOption(poolOption("only those on this pool's nodes, or that wait and list it"))
    .option("--node <name>", "only those on this node", nonEmpty)
    .option(
      "--class <classes>",
      `only these: ${POD_CLASSES.join(", ")}; may be repeated`,
      someOf(POD_CLASSES),
    )
    .option("--limit <n>", "stop after this many (default: all)", count)
    .addHelpText("after", examples("paddock capacity pods --class queued"))
    .action(lazy("pods"));

  reading(capacity, "free", "sum what can still be allocated in a pool")
    .argument("<pool>", "the pool's name", nonEmpty)
    .option(
      "--minimum <resources>",
      "leave out the nodes with less than this free; may be repeated",
      resources,
    )
    .option("--adjust", "take each resource of a node to be as used as its most used one")
    .addOption(preemptiblesOption())
    .addHelpText("after", examples("paddock capacity free ci --minimum cpu=4,memory=8Gi --adjust"))
    .action(lazy("free"));

  reading(capacity, "reservations", "list reservations, or show how a pool's are used")
    .argument("[pool]", "a pool's name", nonEmpty)
    .option("--active-only", "count only active nodes, in place of the pool's size")
    .addHelpText("after", examples("paddock capacity reservations ci"))
    .action(lazy("reservations"));

  reading(capacity, "machine-types", "list machine types")
    .addHelpText("after", examples("paddock capacity machine-types"))
    .action(lazy("machineTypes"));

  reading(capacity, "problems", "list the objects that could not be read, and so are not counted")
    .addHelpText("after", examples("paddock capacity problems --from dump.json"))
    .action(lazy("problems"));
}

function addAskingCommands(capacity: Command): void {
  reading(capacity, "fit", "say how many more copies of a pod fit, and why no more do")
    .option(
      "-f, --filename <file>",
      "a pod, or a workload with a pod template; - is stdin",
      nonEmpty,
    )
    .option("--workload <name>", "which one, if the file has several: NAME or KIND/NAME", nonEmpty)
    .addOption(
      new Option(
        "--requests <resources>",
        "in place of a file: a plain pod that asks for these; may be repeated",
      )
        .argParser(resources)
        .conflicts(["filename", "workload"]),
    )
    .addOption(
      new Option("--tolerate <key>", "with --requests: a taint that it tolerates; may be repeated")
        .argParser(repeated(taintKey))
        .conflicts("filename"),
    )
    .addOption(poolOption("only on this pool's nodes"))
    .option(
      "-n, --namespace <namespace>",
      'for a manifest that names none (default: "default")',
      nonEmpty,
    )
    .addOption(preemptiblesOption())
    .option("--all", "list every node, and not only the first 20")
    .option("--check", "exit with 1 unless all of the workload's replicas fit")
    .addHelpText(
      "after",
      examples(
        "paddock capacity fit -f job.yaml --pool gpu",
        "paddock capacity fit --requests cpu=2,memory=4Gi",
        "paddock capacity fit --requests nvidia.com/gpu=1 --tolerate nvidia.com/gpu",
        "paddock capacity fit -f job.yaml --from dump.json -o json | jq .fits",
      ),
    )
    .action(lazy("fit"));

  reading(capacity, "what-if", "say whether the pods of some nodes would fit on the others")
    .argument("[nodes...]", "the nodes to drain", repeated(nonEmpty))
    .addOption(selectorOption("drain the nodes with these labels"))
    .addOption(poolOption("drain this pool's nodes"))
    .addOption(preemptiblesOption())
    .option("--all", "list every pod, and not only the first 20")
    .option("--check", "exit with 1 unless every pod has a place")
    .addHelpText(
      "after",
      examples(
        "paddock capacity what-if node-1 node-2",
        "# Could the cluster lose a zone?",
        "paddock capacity what-if -l topology.kubernetes.io/zone=sandbox-a --check",
      ),
    )
    .action(lazy("whatIf"));
}

function addChangingCommands(capacity: Command): void {
  changing(capacity, "resize", "set a pool's size, within its rules")
    .argument("<size>", "in shapes, which are nodes unless the pool says otherwise", amount)
    .option("--etag <etag>", "refuse if the pool has changed since it had this etag", nonEmpty)
    .option("--dry-run", "check, and change nothing")
    .addHelpText("after", examples("paddock capacity resize ci 12"))
    .action(lazy("resize"));

  changing(capacity, "reserve", "keep room in a pool for the pods that name a reservation")
    .argument("[name]", "what pods put in the label titus.netflix.com/capacity-group", nonEmpty)
    .option("--buffer", "in place of a name: the buffer that all reservations overflow into")
    .option("--requests <resources>", "what one pod asks for; may be repeated", resources)
    .option("--count <n>", "for how many pods (default: 1, or as it was)", amount)
    .addOption(new Option("--delete", "end the reservation").conflicts(["requests", "count"]))
    .addHelpText(
      "after",
      examples(
        "paddock capacity reserve ci release --requests cpu=2,memory=4Gi --count 10",
        "paddock capacity reserve ci release --delete",
      ),
    )
    .action(lazy("reserve"));

  changing(capacity, "define", "define a pool, or change the parts of one that are given")
    .addOption(selectorOption("its nodes (default: those whose pool label has its name)"))
    .option(
      "--shape <resources>",
      "what one node can allocate; may be repeated (default: as its commonest)",
      resources,
    )
    .option("--labels <pairs>", "what a new node will carry; may be repeated", pairs)
    .option("--taint <taint>", "a taint that it will carry; may be repeated", repeated(taint))
    .option("--machine-type <name>", "may be repeated", repeated(nonEmpty))
    .option("--min-size <n>", "the least size", amount)
    .option("--max-size <n>", "the greatest size, which any other rule needs", amount)
    .option("--min-idle <n>", "grow to keep this many shapes free", amount)
    .option("--max-idle <n>", "shrink only while more than this many are free", amount)
    .option("--step <n>", "grow by at least this many", count)
    .option("--auto-scale", "resize the target without being asked (the default, with rules)")
    .option("--no-auto-scale", "only recommend")
    .option(
      "--headroom <resources>",
      "keep spare room, in chunks of this size; may be repeated",
      resources,
    )
    .option("--headroom-chunks <n>", "how many chunks", amount)
    .option("--headroom-percent <n>", "or as many as make this share of what pods request", percent)
    .option(
      "--target <kind/namespace/name>",
      "the object with a /scale subresource to resize",
      target,
    )
    .option("--target-api-version <version>", "its apiVersion (default: Cluster API's)", nonEmpty)
    .option("--bootstrap-timeout <duration>", "how long a node may boot (default: 15m)", durationMs)
    .option(
      "--cool-down <duration>",
      "how long to wait before shrinking (default: 10m)",
      durationMs,
    )
    .option(
      "--unset <parts>",
      "drop these: selector, shape, rules, headroom, target; may be repeated",
      someOf(["selector", "shape", "rules", "headroom", "target"]),
    )
    .option("--dry-run", "check, and change nothing")
    .addHelpText(
      "after",
      examples(
        "paddock capacity define ci -l role=ci --max-size 20 --target MachineDeployment/fleet/ci",
        "paddock capacity define ci --headroom cpu=2 --headroom-percent 25",
      ),
    )
    .action(lazy("define"));

  changing(capacity, "forget", "drop a pool's definition, and leave its nodes as they are")
    .addHelpText("after", examples("paddock capacity forget ci"))
    .action(lazy("forget"));
}

import { Argument, type Command, Option } from "commander";
import { lazyActions } from "../shared/lazy.ts";
import {
  clientCommand,
  count,
  examples,
  nonEmpty,
  offerNames,
  selectorOption,
} from "../shared/options.ts";
import {
  addDrainOptions,
  addExecOptions,
  addFollowOptions,
  addRolloutOptions,
  addWorkOptions,
} from "./options.ts";

const lazy = lazyActions(() => import("./actions.ts"));

export function addMaintenanceCommand(program: Command): void {
  const maintenance = program
    .command("maintenance")
    .description("drain nodes for maintenance and return them, within the fleet's budgets")
    .addHelpText(
      "after",
      examples(
        "# One node, by hand",
        'paddock maintenance request node-7 --reason "replace a disk" --wait',
        "paddock maintenance complete node-7",
        "# A whole rack, two nodes at a time",
        "paddock maintenance request -l rack=r12 --reason firmware --max-unavailable 2 --exec ./flash.sh",
      ),
    );
  addRequestCommands(maintenance.commandsGroup("Asking for nodes:"));
  addSteeringCommands(maintenance.commandsGroup("Steering:"));
  addBudgetCommands(maintenance.command("budget"));
  addReadingCommands(maintenance.commandsGroup("Looking around:"));
}

function addRequestCommands(maintenance: Command): void {
  const request = offerNames(
    clientCommand(maintenance, "request", "ask for nodes to be cordoned and drained"),
  )
    .argument("[nodes...]", "in the order in which they should go")
    .addOption(selectorOption("the nodes with these labels, as in kubectl"))
    .requiredOption("--reason <text>", "why, for the history and your colleagues", nonEmpty)
    .option("--owner <owner>", "whose request it is (default: user@host)", nonEmpty)
    .option("--needs-approval", "start only after `paddock maintenance approve`")
    .option("--dry-run", "show the nodes in their order, and ask for nothing");
  addFollowOptions(request.optionsGroup("Following it:"));
  addWorkOptions(request.optionsGroup("Work in the cluster:"));
  addRolloutOptions(request.optionsGroup("The pace:"));
  addDrainOptions(request.optionsGroup("Each drain:"))
    .addHelpText(
      "after",
      "\nIt returns at once, unless --wait or --exec is given. If either is interrupted the request\n" +
        "stays, and the same command takes it up again. A node stays out until it is completed.",
    )
    .addHelpText(
      "after",
      examples(
        'paddock maintenance request node-7 --reason "replace a disk" --wait',
        "# A whole rack at once",
        "paddock maintenance request -l rack=r12 --reason recabling --max-unavailable 100% --wait",
        "# One node first, then waves of 2, 4, 8 and so on. Note the single quotes",
        "paddock maintenance request -l gpu=h100 --reason 'driver 580' --max-unavailable 10% \\",
        "  --canary 1 --soak 15m --exec 'ssh \"$1\" sudo upgrade-driver'",
        "# A Job on each node, and another that checks it",
        "paddock maintenance request -l rack=r12 --reason firmware --run flash/ --verify check/",
      ),
    )
    .action(lazy("request"));

  addExecOptions(clientCommand(maintenance, "attach", "follow a request, as --wait or --exec does"))
    .addArgument(requestArgument())
    .addHelpText("after", examples("paddock maintenance attach ID --exec ./flash.sh"))
    .action(lazy("attach"));

  clientCommand(maintenance, "complete", "say that your work on drained nodes is over")
    .argument("<nodes...>")
    .option("--request <id>", "for which request (default: your one that holds the node)", nonEmpty)
    .addOption(
      new Option("--owner <owner>", "for this owner's request (default: user@host)")
        .argParser(nonEmpty)
        .conflicts("request"),
    )
    .option("--failed <why>", "the work failed, which counts toward the pause", nonEmpty)
    .addHelpText("after", examples("paddock maintenance complete node-7 node-8"))
    .action(lazy("complete"));
}

function addSteeringCommands(maintenance: Command): void {
  clientCommand(maintenance, "approve", "let a request that needs approval start")
    .addArgument(requestArgument())
    .addHelpText("after", examples("paddock maintenance approve ID"))
    .action(lazy("approve"));

  clientCommand(maintenance, "cancel", "end a request, and return its nodes, failed ones too")
    .addArgument(requestArgument())
    .addHelpText(
      "after",
      examples("paddock maintenance cancel ID", "paddock maintenance cancel node-7"),
    )
    .action(lazy("cancel"));

  clientCommand(maintenance, "pause", "start no further node of a request")
    .addArgument(requestArgument())
    .option("--reason <text>", "why")
    .addHelpText("after", examples("paddock maintenance pause ID --reason 'error rate is up'"))
    .action(lazy("pause"));

  clientCommand(maintenance, "freeze", "let no node of the fleet leave service, until resume")
    .option("--reason <text>", "why")
    .addHelpText("after", examples("paddock maintenance freeze --reason 'release week'"))
    .action(lazy("freeze"));

  addFollowOptions(
    clientCommand(maintenance, "resume", "lift the freeze, or go on with a paused request"),
  )
    .addArgument(requestArgument().argOptional())
    .option("--skip-failed", "do not try the request's failed nodes again")
    .addHelpText(
      "after",
      examples(
        "# Lift the freeze",
        "paddock maintenance resume",
        "# Try the failed nodes again, and go on",
        "paddock maintenance resume ID --exec ./flash.sh",
      ),
    )
    .action(lazy("resume"));
}

function addBudgetCommands(budget: Command): void {
  budget.description("limit how many nodes are out of service, for every request and profile");

  clientCommand(budget, "set", "create or replace a budget")
    .argument("<name>")
    .addOption(selectorOption("the nodes that it covers (default: all)"))
    .option(
      "--group-by <label>",
      "each value of this label is a domain with its own limit",
      nonEmpty,
    )
    .option("--max-unavailable <n>", "in each domain: 3, or 10%", nonEmpty)
    .option("--max-domains <n>", "how many domains may have nodes out at once", count)
    .addHelpText(
      "after",
      examples(
        "paddock maintenance budget set fleet --max-unavailable 5%",
        "# One zone at a time, and two nodes in it",
        "paddock maintenance budget set zones --group-by topology.kubernetes.io/zone \\",
        "  --max-unavailable 2 --max-domains 1",
      ),
    )
    .action(lazy("setBudget"));

  offerNames(clientCommand(budget, "list", "list budgets, and how much of each is used"))
    .addHelpText("after", examples("paddock maintenance budget list"))
    .action(lazy("listBudgets"));

  clientCommand(budget, "delete", "delete a budget")
    .argument("<name>")
    .addHelpText("after", examples("paddock maintenance budget delete zones"))
    .action(lazy("deleteBudget"));
}

function addReadingCommands(maintenance: Command): void {
  clientCommand(maintenance, "status", "show the fleet, or each node of one request")
    .addArgument(requestArgument().argOptional())
    .addOption(selectorOption("only the nodes with these labels"))
    .option("-A, --all", "list the nodes that are simply in service too")
    .addHelpText("after", examples("paddock maintenance status", "paddock maintenance status ID"))
    .action(lazy("status"));

  clientCommand(maintenance, "explain", "say where a node stands, and what keeps it there")
    .argument("<node>")
    .addHelpText("after", examples("paddock maintenance explain node-7"))
    .action(lazy("explain"));

  offerNames(clientCommand(maintenance, "list", "list requests, latest first"))
    .option("--owner <owner>", "only this owner's", nonEmpty)
    .option("--limit <n>", "stop after this many", count, 50)
    .addHelpText("after", examples("paddock maintenance list --limit 5"))
    .action(lazy("list"));

  clientCommand(maintenance, "history", "show who asked, who approved and how long each phase took")
    .argument("[node]", "only this node's", nonEmpty)
    .option("--request <id>", "only this request's", nonEmpty)
    .option("--limit <n>", "only the latest entries", count, 200)
    .addHelpText("after", examples("paddock maintenance history node-7"))
    .action(lazy("history"));
}

function requestArgument(): Argument {
  const description = "a request's id, or the node of a request for one node";
  return new Argument("<request>", description).argParser(nonEmpty);
}

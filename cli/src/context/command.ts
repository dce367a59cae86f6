import { describeSettings } from "@paddock/runtime/settings";
import { type Command, Option } from "commander";
import { lazyActions } from "../shared/lazy.ts";
import { examples, offerNames, outputOption, settingOption } from "../shared/options.ts";
import { contextSettings } from "./settings.ts";

const action = lazyActions(() => import("./actions.ts"));

const RANKING = `
A command uses the context in --context or PADDOCK_CONTEXT. With neither, it uses the current one,
unless PADDOCK_SERVER or a PADDOCK_<SERVICE>_SERVER is set. A context's credentials go only to the
addresses that it names.`;

export function addContextCommand(program: Command): void {
  const context = program
    .command("context")
    .description("save the addresses and credentials of each Paddock that you use")
    .addHelpText("after", RANKING)
    .addHelpText(
      "after",
      examples(
        "paddock context set prod --server paddock.example.com:7400 --tls --token-stdin < token",
        "paddock context use prod",
        "paddock lease list --context staging",
      ),
    );
  addSet(context);
  context
    .command("use")
    .description("make a context the current one")
    .argument("[context]", "its name")
    .option("--none", "have no current context")
    .addHelpText("after", examples("paddock context use prod", "paddock context use --none"))
    .action(action("use"));
  offerNames(
    context
      .command("list")
      .description("list the contexts, and mark the one that commands use")
      .addOption(outputOption()),
  )
    .addHelpText("after", examples("paddock context list"))
    .action(action("list"));
  context
    .command("get")
    .description("show a context, but never its token")
    .argument("[context]", "its name (default: the one that commands use)")
    .addOption(outputOption())
    .addHelpText("after", examples("paddock context get prod -o yaml"))
    .action(action("get"));
  context
    .command("delete")
    .description("delete a context, with any token that it holds")
    .argument("<context>", "its name")
    .addHelpText("after", examples("paddock context delete staging"))
    .action(action("remove"));
}

function addSet(context: Command): void {
  const settings = describeSettings(contextSettings);
  const set = context
    .command("set")
    .alias("add")
    .description("save a context, or change the settings that are given")
    .argument("<context>", "its name");
  for (const setting of settings) set.addOption(settingOption(setting));
  const names = ["token", ...settings.map(({ flag }) => flag.slice(2))];
  set
    .option("--token-stdin", "save the token that is on standard input")
    .addOption(new Option("--unset <setting...>", "forget these settings").choices(names))
    .option("--use", "also make it the current context")
    .addHelpText(
      "after",
      examples(
        "paddock context set prod --server paddock.example.com:7400 --ca-file ca.pem --token-stdin < token",
        "# A new Kubernetes token for each command",
        "paddock context set ci --server paddock.example.com:7400 --tls \\",
        "  --token-command 'kubectl create token ci -n team-a --audience paddock'",
        "paddock context set lab --server 10.0.0.5:7400 --tls --kubeconfig ~/.kube/config --use",
        "paddock context set prod --graph-server graph.example.com:7400 --unset ca-file --tls",
      ),
    )
    .action(action("set"));
}

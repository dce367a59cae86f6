import { Argument, type Command } from "commander";
import { examples } from "../shared/options.ts";
import { SCRIPTS } from "./scripts.ts";

export function addCompletionCommand(program: Command): void {
  program
    .command("completion")
    .description("print the script that completes commands and flags in a shell")
    .addArgument(new Argument("<shell>", "the shell").choices(Object.keys(SCRIPTS)))
    .addHelpText(
      "after",
      examples(
        "# In ~/.bashrc",
        'eval "$(paddock completion bash)"',
        "# In ~/.zshrc, after compinit",
        'eval "$(paddock completion zsh)"',
        "paddock completion fish > ~/.config/fish/completions/paddock.fish",
      ),
    )
    .action((shell: keyof typeof SCRIPTS) => void process.stdout.write(SCRIPTS[shell]));

  program
    .command("__complete", { hidden: true })
    .argument("[words...]")
    .action(async (words: string[]) => {
      const [{ complete }, { ContextStore }] = await Promise.all([
        import("./complete.ts"),
        import("../context/store.ts"),
      ]);
      const found = complete(program, words, () => new ContextStore(process.env).names());
      if (found === "files") return console.log(":files");
      for (const { value, description } of found) {
        console.log(description ? `${value}\t${description.replaceAll("\n", " ")}` : value);
      }
    });
}

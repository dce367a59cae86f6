import { isKind, KINDS } from "@paddock/why/kinds";
import { type Command, InvalidArgumentError } from "commander";
import { clientCommand, examples, type OutputOptions } from "../shared/options.ts";

export function addWhyCommand(program: Command): void {
  clientCommand(program, "why", "follow what something waits for, across the services")
    .argument("<kind/name>", `the kind is one of ${KINDS.join(", ")}`, reference)
    .addHelpText(
      "after",
      examples(
        'paddock why lease/"$id"',
        "paddock why node/gpu-a1",
        "paddock why pool/gpu -o json",
      ),
    )
    .action(async (ref: string, options: OutputOptions) =>
      (await import("./why.ts")).why(ref, options),
    );
}

function reference(text: string): string {
  const [kind = "", name] = text.split("/");
  if (name && isKind(kind)) return text;
  throw new InvalidArgumentError(`Write KIND/NAME, where KIND is one of ${KINDS.join(", ")}.`);
}

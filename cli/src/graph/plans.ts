import { Change } from "@paddock/api/graph";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import { plural } from "@paddock/words";
import { inWords } from "@paddock/words/graph";
import { withPaddock } from "../shared/connect.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { note, print, printable, printableLines, write } from "../shared/output.ts";
import { noteFailures } from "./failures.ts";
import { refuseUnaskedMove } from "./moves.ts";
import { nameOf, PATIENTLY, readSet, type SetFlags, warn } from "./request.ts";

type DiffOptions = OutputOptions & ServerOptions & SetFlags;

const FORMATS = { dot: "DRAWING_FORMAT_DOT", mermaid: "DRAWING_FORMAT_MERMAID" } as const;

/** Exit code 1 means "different" here, so every error must give 2. */
export async function diff(options: DiffOptions): Promise<void> {
  try {
    await compare(options);
  } catch (error) {
    if (error instanceof OperatorError) throw new UsageError(error.message);
    console.error("paddock:", error);
    process.exitCode = 2;
  }
}

async function compare(options: DiffOptions): Promise<void> {
  const { bundle, request: applySet } = await readSet(options);
  const { output } = options;
  const changes: Change[] = [];
  await withPaddock(options, async ({ graph }) => {
    await refuseUnaskedMove(graph, options, bundle);
    for await (const reply of graph.plan({ applySet }, PATIENTLY)) {
      warn(reply.warnings);
      const differing = reply.changes.filter(differs);
      // Set first, since a reader that stops early ends the command.
      if (differing.some(writes)) process.exitCode = 1;
      for (const change of differing) changes.push(change);
      if (output === "table") await write(differing.map(asPatch).join(""));
    }
  });

  if (output !== "table")
    print(
      output,
      changes.map((change) => Change.toJSON(change)),
      String,
    );
  const failed = changes.filter(({ failure }) => failure);
  noteFailures(failed);
  if (failed.length > 0) throw new OperatorError(`${plural(failed.length, "object")} would fail`);
  if (output === "table" && changes.length > 0) note(summarize(changes));
}

/** Pruning an object that is gone already changes nothing in the cluster. */
function differs({ outcome }: Change): boolean {
  return outcome !== "OUTCOME_UNCHANGED" && outcome !== "OUTCOME_NOT_FOUND";
}

/** A kept namespace is reported by every plan for as long as its contents stay, and is no drift. */
function writes({ outcome }: Change): boolean {
  return outcome !== "OUTCOME_KEPT";
}

function asPatch({ id, outcome, diff: hunks, note: remark, failure }: Change): string {
  if (failure) return "";
  const name = printable(id);
  const title = `# ${name} would be ${inWords(outcome)}${remark && `: ${printable(remark)}`}\n`;
  if (hunks === "") return title;
  const before = outcome === "OUTCOME_CREATED" ? "/dev/null" : `live/${name}`;
  const after = outcome === "OUTCOME_DELETED" ? "/dev/null" : `planned/${name}`;
  return `${title}--- ${before}\n+++ ${after}\n${printableLines(hunks.replace(/\n?$/, "\n"))}`;
}

function summarize(changes: readonly Change[]): string {
  const counts = new Map<string, number>();
  for (const { outcome } of changes) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  return [...counts].map(([outcome, count]) => `${count} to be ${inWords(outcome)}`).join(", ");
}

export async function show(
  argument: string | undefined,
  options: ServerOptions & Partial<SetFlags> & { output: keyof typeof FORMATS },
): Promise<void> {
  const { filename } = options;
  const name = filename && !argument ? options.name : nameOf(argument, options);
  const subject = filename
    ? { applySet: (await readSet({ ...options, filename, name })).request }
    : { set: name };
  await withPaddock(options, async ({ graph }) => {
    for await (const reply of graph.draw(
      { ...subject, format: FORMATS[options.output] },
      PATIENTLY,
    )) {
      warn(reply.warnings);
      await write(printableLines(reply.text));
    }
  });
}

// Loaded for every command line, so it imports nothing heavier than commander.
import { type Command, InvalidArgumentError, Option } from "commander";
import {
  integerBetween,
  nonEmpty,
  type OutputOptions,
  outputOption,
  pastTime,
  repeated,
  serverOption,
  type ServerOptions,
} from "../shared/options.ts";

export interface SourceOptions extends ServerOptions {
  readonly from?: readonly string[];
  readonly config?: string;
  readonly at?: Date;
}

export type ReadOptions = SourceOptions & OutputOptions;
export type WriteOptions = ServerOptions & OutputOptions;
export type Pairs = Readonly<Record<string, string>>;

const BUILT_IN_RESOURCE = /^(?:cpu|memory|ephemeral-storage|pods|hugepages-.+)$/;

/** Makes a command one that asks a server, or reads a dump in its place. */
export function readsCluster(command: Command): Command {
  const about =
    "read the output of `kubectl get nodes,pods -A -o json` (or yaml) and call no server; - is stdin; may be repeated";
  return command
    .addOption(outputOption())
    .addOption(serverOption())
    .addOption(new Option("--from <file>", about).argParser(repeated(nonEmpty)).conflicts("server"))
    .option("--config <file>", "with --from: the pools file", nonEmpty)
    .option(
      "--at <time>",
      "with --from: when the dump was made, such as 3h (default: now)",
      pastTime,
    );
}

export function poolOption(about: string): Option {
  return new Option("--pool <name>", about).argParser(nonEmpty);
}

export function preemptiblesOption(): Option {
  return new Option("--exclude-preemptibles", "count the room of preemptible pods as free");
}

/** Takes one or more of `choices`, with commas between or by repeating the flag. */
export function someOf(choices: readonly string[]) {
  return (text: string, earlier: readonly string[] = []): string[] => {
    const words = text.split(",").map((word) => word.trim().toLowerCase());
    if (words.every((word) => choices.includes(word))) return [...earlier, ...words];
    throw new InvalidArgumentError(`Choose from ${choices.join(", ")}.`);
  };
}

/** `a=1,b=2`. Repeating the flag adds to them. */
export function pairs(text: string, earlier: Pairs = {}): Pairs {
  const entries = text.split(",").map((pair) => {
    const [, key, value] = /^\s*([^=\s]+)\s*=\s*(\S*)\s*$/.exec(pair) ?? [];
    if (key !== undefined && value !== undefined) return [key, value] as const;
    throw new InvalidArgumentError("Write NAME=VALUE, with commas between pairs.");
  });
  return { ...earlier, ...Object.fromEntries(entries) };
}

/** `cpu=2,memory=4Gi`. No node has `mem` or `gpu`, so either would quietly fit nowhere. */
export function resources(text: string, earlier?: Pairs): Pairs {
  const list = pairs(text, earlier);
  const unknown = Object.keys(list).find(
    (name) => !name.includes("/") && !BUILT_IN_RESOURCE.test(name),
  );
  if (unknown === undefined) return list;
  throw new InvalidArgumentError(
    `${JSON.stringify(unknown)} is not a resource: use cpu, memory, ephemeral-storage, or a full name such as nvidia.com/gpu.`,
  );
}

/** Takes no sign, since `+2` would look like two more and mean two. */
export function amount(text: string): number {
  if (text.startsWith("+")) throw new InvalidArgumentError("Give the number itself, not a change.");
  return integerBetween(0, 2 ** 31 - 1)(text);
}

export function percent(text: string): number {
  if (/^\d+(?:\.\d+)?%?$/.test(text)) return Number.parseFloat(text);
  throw new InvalidArgumentError("Give a number such as 25.");
}

export function taint(text: string): { key: string; value: string; effect: string } {
  const [, key, value = "", effect] = /^([^=:]+)(?:=([^:]*))?:(\w+)$/.exec(text) ?? [];
  if (key && effect) return { key, value, effect };
  throw new InvalidArgumentError("Write KEY=VALUE:EFFECT or KEY:EFFECT, such as gpu:NoSchedule.");
}

/** Also takes a whole taint, as `fit` prints one. */
export function taintKey(text: string): string {
  return nonEmpty(text.replace(/[=:].*/, ""));
}

export function target(text: string): { kind: string; namespace: string; name: string } {
  const [, kind, namespace = "", name] = /^([^/]+)\/(?:([^/]+)\/)?([^/]+)$/.exec(text) ?? [];
  if (kind && name) return { kind, namespace, name };
  throw new InvalidArgumentError("Write KIND/NAMESPACE/NAME, such as MachineDeployment/fleet/ci.");
}

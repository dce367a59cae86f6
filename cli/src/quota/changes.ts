import {
  CreateNamespaceResponse,
  MoveNamespaceResponse,
  type Scoping,
  SetQuotaResponse,
} from "@paddock/api/quota";
import type { QuotaClient } from "@paddock/client";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import { withPaddock } from "../shared/connect.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { note, print, printable, table } from "../shared/output.ts";
import { titleOf, USAGE_HEADER, usageRows } from "./usage.ts";

const FIRST_QUOTA_NAME = "quota";

interface Options extends OutputOptions, ServerOptions {
  readonly dryRun?: boolean;
}

interface SetOptions extends Options {
  readonly name?: string;
  readonly scope?: string[];
  readonly priorityClass?: string[];
  readonly unscoped?: boolean;
  readonly audit?: boolean;
}

export async function set(
  namespace: string,
  limits: [string, string?][],
  options: SetOptions,
): Promise<void> {
  const { audit, dryRun: validateOnly } = options;
  const scoping = scopingOf(options);
  if (limits.length === 0 && !scoping && audit === undefined) {
    throw new UsageError("give a limit to set, such as pods=10");
  }
  const hard = Object.fromEntries(limits.filter(([, amount]) => amount !== undefined));
  const remove = limits.filter(([, amount]) => amount === undefined).map(([resource]) => resource);
  const reply = await withPaddock(options, async ({ quota }) => {
    const name = options.name ?? (await onlyQuotaIn(quota, namespace)) ?? FIRST_QUOTA_NAME;
    return quota.setQuota({ namespace, name, hard, remove, scoping, audit, validateOnly });
  });
  warn(reply.warnings);
  const { quota } = reply;
  print(options.output, SetQuotaResponse.toJSON(reply), () => {
    const done = said(`Set ${namespace}/${quota && titleOf(quota)}`, options);
    return `${done}\n${table(USAGE_HEADER, quota ? usageRows(quota) : [], "It limits nothing.")}`;
  });
}

export async function unset(
  namespace: string,
  options: Options & { name?: string },
): Promise<void> {
  const name = await withPaddock(options, async ({ quota }) => {
    const chosen = options.name ?? (await onlyQuotaIn(quota, namespace));
    if (chosen === undefined)
      throw new OperatorError(printable(`${namespace} has no quota of its own`));
    await quota.deleteQuota({ namespace, name: chosen, validateOnly: options.dryRun });
    return chosen;
  });
  print(options.output, { namespace, name }, () => said(`Deleted ${namespace}/${name}`, options));
}

export async function create(name: string, options: Options & { parent: string }): Promise<void> {
  const { parent, dryRun: validateOnly } = options;
  const reply = await withPaddock(options, ({ quota }) =>
    quota.createNamespace({ name, parent, validateOnly }),
  );
  if (!reply.namespace && !validateOnly) warn([`${name} is ordered, but has not appeared yet`]);
  print(options.output, CreateNamespaceResponse.toJSON(reply), () =>
    said(`Created ${name} under ${parent}`, options),
  );
}

export async function move(
  name: string,
  options: Options & { parent?: string; root?: boolean },
): Promise<void> {
  const { parent, root, dryRun: validateOnly } = options;
  if (!parent && !root) throw new UsageError("give --parent NAMESPACE, or --root for none");
  const reply = await withPaddock(options, ({ quota }) =>
    quota.moveNamespace({ name, parent, validateOnly }),
  );
  warn(reply.warnings);
  print(options.output, MoveNamespaceResponse.toJSON(reply), () =>
    said(parent ? `Moved ${name} under ${parent}` : `Made ${name} a root`, options),
  );
}

/** Undefined if it has none. With several, the user must choose. */
async function onlyQuotaIn(quota: QuotaClient, namespace: string): Promise<string | undefined> {
  const names = (await quota.listQuotas({ namespace })).quotas.map(({ name }) => name);
  if (names.length <= 1) return names[0];
  throw new UsageError(
    printable(`${namespace} has the quotas ${names.join(", ")}: choose one with --name`),
  );
}

function scopingOf({ scope, priorityClass, unscoped }: SetOptions): Scoping | undefined {
  if (!scope && !priorityClass && !unscoped) return undefined;
  const byClass = priorityClass && {
    scopeName: "PriorityClass",
    operator: "In",
    values: priorityClass,
  };
  return { scopes: scope ?? [], scopeSelector: byClass ? [byClass] : [] };
}

function said(text: string, { dryRun }: Options): string {
  return printable(`${text}${dryRun ? " (dry run)" : ""}.`);
}

function warn(warnings: readonly string[]): void {
  for (const warning of warnings) note(`warning: ${warning}`);
}

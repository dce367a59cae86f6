import {
  CreateNamespaceResponse,
  MoveNamespaceResponse,
  type Quota,
  Scoping,
  SetQuotaResponse,
} from "@paddock/api/quota";
import type { QuotaClient } from "@paddock/client";
import { PAGE_SIZE } from "@paddock/client/calls";
import { OperatorError, UsageError } from "@paddock/runtime/errors";
import { titleOf } from "@paddock/words/quota";
import { doubtsAboutUnits } from "../shared/figures.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { note, print, printable, table } from "../shared/output.ts";
import type { Limit } from "./command.ts";
import { withQuota } from "./connect.ts";
import { USAGE_HEADER, usageRows } from "./usage.ts";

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
  limits: readonly Limit[],
  options: SetOptions,
): Promise<void> {
  const { audit, dryRun: validateOnly } = options;
  const scoping = scopingOf(options);
  if (limits.length === 0 && !scoping && audit === undefined) {
    throw new UsageError("give a limit to set, such as pods=10");
  }
  const hard = Object.fromEntries(
    limits.flatMap(([resource, amount]) => (amount === undefined ? [] : [[resource, amount]])),
  );
  const remove = limits.filter(([, amount]) => amount === undefined).map(([resource]) => resource);
  const reply = await withQuota(options, async (quota) => {
    const quotas = await quotasIn(quota, namespace);
    const known = chosen(quotas, options.name);
    if (!known && remove.length === limits.length)
      throw noSuchQuota(namespace, options.name, quotas);
    // Whoever meant to add a scoped limit would otherwise free all other pods from the old ones.
    if (known && !options.name && scoping && !options.unscoped && !sameScoping(known, scoping)) {
      const choices = `give --name ${known.name} for that, or a new name for a second quota`;
      throw new UsageError(
        printable(
          `this would change which pods all of ${namespace}/${known.name} counts: ${choices}`,
        ),
      );
    }
    const name = known?.name ?? options.name ?? FIRST_QUOTA_NAME;
    const done = await quota.setQuota({
      namespace,
      name,
      hard,
      remove,
      scoping,
      audit,
      validateOnly,
    });
    const absent = remove.filter((resource) => !Object.hasOwn(known?.hard ?? {}, resource));
    warn(absent.map((resource) => `${namespace}/${name} had no limit on ${resource} to remove`));
    return done;
  });
  warn([...doubtsAboutUnits(hard), ...reply.warnings]);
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
  const name = await withQuota(options, async (quota) => {
    const doomed = options.name ?? chosen(await quotasIn(quota, namespace), undefined)?.name;
    if (doomed === undefined) throw noSuchQuota(namespace, undefined, []);
    await quota.deleteQuota({ namespace, name: doomed, validateOnly: options.dryRun });
    return doomed;
  });
  print(options.output, { namespace, name }, () => said(`Deleted ${namespace}/${name}`, options));
}

export async function create(name: string, options: Options & { parent: string }): Promise<void> {
  const { parent, dryRun: validateOnly } = options;
  const reply = await withQuota(options, (quota) =>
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
  const reply = await withQuota(options, (quota) =>
    quota.moveNamespace({ name, parent, validateOnly }),
  );
  warn(reply.warnings);
  print(options.output, MoveNamespaceResponse.toJSON(reply), () =>
    said(parent ? `Moved ${name} under ${parent}` : `Made ${name} a root`, options),
  );
}

async function quotasIn(quota: QuotaClient, namespace: string): Promise<Quota[]> {
  return (await quota.listQuotas({ namespace, pageSize: PAGE_SIZE })).quotas;
}

/** The one that is named, or else the only one. With several, the user must choose. */
function chosen(quotas: readonly Quota[], name: string | undefined): Quota | undefined {
  if (name !== undefined) return quotas.find((each) => each.name === name);
  const [first, second] = quotas;
  if (!second) return first;
  throw new UsageError(
    printable(`${second.namespace} has the quotas ${namesOf(quotas)}: choose one with --name`),
  );
}

function noSuchQuota(namespace: string, name: string | undefined, quotas: readonly Quota[]): Error {
  const lacks = name && quotas.length > 0 ? `"${name}", only ${namesOf(quotas)}` : "of its own";
  return new OperatorError(printable(`${namespace} has no quota ${lacks}`));
}

function namesOf(quotas: readonly Quota[]): string {
  return quotas.map(({ name }) => name).join(", ");
}

function sameScoping(...both: [Scoping, Scoping]): boolean {
  const [a, b] = both.map((each) => JSON.stringify(Scoping.toJSON(each)));
  return a === b;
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

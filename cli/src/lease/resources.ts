import {
  type Edit,
  FinishRecoveryResponse,
  type GetFleetResponse,
  Resource,
  TypeStatus,
} from "@paddock/api/leasing";
import { pages } from "@paddock/client";
import { ageOf, enumInWords, plural, timestamp } from "@paddock/words";
import { withPaddock } from "../shared/connect.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { type Cell, note, print, printable, table } from "../shared/output.ts";
import { actorOf, describeCounts } from "./describe.ts";
import { warnOfStates } from "./states.ts";

type Options = OutputOptions & ServerOptions;

export async function status(type: string | undefined, options: Options): Promise<void> {
  const statuses: TypeStatus[] = [];
  await withPaddock(options, async ({ leasing }) => {
    warn(await leasing.getFleet());
    if (type) {
      const one = (await leasing.getTypeStatus({ type })).status;
      if (one) statuses.push(one);
      return;
    }
    for await (const page of pages(leasing.listTypeStatuses, { pageSize: 1000 })) {
      statuses.push(...page.statuses);
    }
  });
  const json = statuses.map((each) => TypeStatus.toJSON(each));
  print(options.output, json, () =>
    table(
      ["TYPE", "TOTAL", "FREE", "HELD", "WAITING", "STATES"],
      statuses.map((each) => [
        each.type + (each.dynamic ? " (dynamic)" : each.pool && ` (pool ${each.pool})`),
        each.total,
        (each.states.free ?? 0) - each.unavailable,
        Object.values(each.owners).reduce((sum, held) => sum + held, 0),
        each.waiting,
        describeCounts(each.states) +
          (each.unavailable ? `; ${each.unavailable} of the free unavailable` : ""),
      ]),
      "No resource types.",
    ),
  );
}

function warn({ standby, recovery, configError }: GetFleetResponse): void {
  if (recovery) {
    note(
      `Leasing was restored from a backup of ${timestamp(recovery.backupTime)}, and grants nothing ` +
        `until ${timestamp(recovery.endTime)}, while holders reclaim.`,
    );
  }
  if (standby) note("Leasing is on standby, and grants nothing until `paddock lease import`.");
  if (!configError) return;
  note("The config file was refused, so the last good one is still in force:");
  for (const line of configError.split("\n")) note(`  ${line}`);
}

export async function resources(
  type: string | undefined,
  options: Options & { selector?: string; state?: string; owner?: string },
): Promise<void> {
  const { selector, state, owner } = options;
  const request = { type, selector, state, owner, pageSize: 1000 };
  warnOfStates({ "--state": state });
  const found: Resource[] = [];
  await withPaddock(options, async ({ leasing }) => {
    for await (const page of pages(leasing.listResources, request)) found.push(...page.resources);
    // An unknown type is refused here, where a list just has nothing in it.
    if (type && found.length === 0) await leasing.getTypeStatus({ type });
  });
  const json = found.map((resource) => Resource.toJSON(resource));
  const header = ["NAME", "TYPE", "STATE", "OWNER", "UPDATED", "LABELS", "NOTE"];
  print(options.output, json, () => table(header, found.map(rowOf), "No resources."));
}

function rowOf({
  name,
  type,
  state,
  owner,
  updateTime,
  labels,
  failure,
  removing,
  blocker,
  pool,
  lastEdit,
}: Resource): Cell[] {
  const step = failure?.step.replace("STEP_", "").toLowerCase();
  const notes = [
    removing && "being removed",
    blocker?.message,
    failure && `${step} failed (attempt ${failure.attempts}): ${failure.message}`,
    lastEdit && describeEdit(lastEdit),
  ];
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  const updated = updateTime && `${ageOf(updateTime)} ago`;
  // A node has too many labels for a column.
  const shown = pool ? `(${pairs.length}, in -o json)` : pairs.sort().join();
  return [name, type, state, owner, updated, shown, notes.filter(Boolean).join("; ")];
}

/** Such as `quarantine lifted by ann 5m ago`. */
function describeEdit({ action, caller, time }: Edit): string | undefined {
  const actor = actorOf(caller);
  return actor && `${enumInWords(action, "EDIT_ACTION")} by ${actor} ${ageOf(time)} ago`;
}

export async function liftQuarantine(name: string, options: Options): Promise<void> {
  const { resource } = await withPaddock(options, ({ leasing }) =>
    leasing.liftQuarantine({ name }),
  );
  print(options.output, resource && Resource.toJSON(resource), () =>
    printable(`${name} is now ${resource?.state}, and its step will run again`),
  );
}

export async function setState(name: string, state: string, options: Options): Promise<void> {
  warnOfStates({ STATE: state });
  const { resource } = await withPaddock(options, ({ leasing }) =>
    leasing.updateResource({ resource: { name, state }, updateMask: ["state"] }),
  );
  print(options.output, resource && Resource.toJSON(resource), () =>
    printable(`${name} is now ${resource?.state}`),
  );
}

export async function finishRecovery(options: Options & { nothingLost?: boolean }): Promise<void> {
  const { nothingLost } = options;
  const finished = await withPaddock(options, ({ leasing }) =>
    leasing.finishRecovery({ nothingLost }),
  );
  const { recovery, returnedCount } = finished;
  const cleaning =
    returnedCount > 0 ? ` ${plural(returnedCount, "free resource")} will be cleaned first.` : "";
  print(options.output, FinishRecoveryResponse.toJSON(finished), () =>
    recovery ? `Leasing grants again.${cleaning}` : "Leasing was not recovering.",
  );
}

import type { Readable } from "node:stream";
import { messageOf, OperatorError, UsageError } from "@paddock/runtime/errors";
import type { BackupEntry } from "./format.ts";
import { type LoadOptions, loadStore } from "./load.ts";
import { BackupReader } from "./reader.ts";
import type { ServiceStore } from "./write.ts";

export interface RestoreOptions extends Omit<LoadOptions, "beforeCommit"> {
  readonly nowMs: number;
  /** By default, all that the backup has. */
  readonly services?: readonly string[] | undefined;
  /** Reads the whole backup, and opens no store. */
  readonly verifyOnly?: boolean;
}

/** Every store is filled, and the whole backup read, before the first of them commits. */
export async function restoreBackup(
  input: Readable,
  stores: readonly ServiceStore[],
  options: RestoreOptions,
): Promise<BackupEntry[]> {
  const reader = await BackupReader.open(input);
  const chosen = choose(reader.entries, stores, options);
  const restored: string[] = [];
  let reading = false;

  async function* nextDump(): AsyncGenerator<string> {
    reading = true;
    yield* reader.dump();
    reading = false;
  }

  async function loadFrom(at: number): Promise<void> {
    const entry = reader.entries[at];
    if (!entry) return reader.finish();
    const store = options.verifyOnly ? undefined : chosen.get(entry);
    const beforeCommit = () => loadFrom(at + 1);
    if (!store) return reader.skipDump().then(beforeCommit);
    const { location, schemas } = store;
    await loadStore(location, schemas, nextDump(), options.nowMs, { ...options, beforeCommit });
    restored.push(entry.service);
  }

  try {
    await loadFrom(0);
  } catch (error) {
    if (reading) await reader.findDamage();
    if (restored.length === 0) throw error;
    // Separate stores cannot share a commit.
    throw new OperatorError(
      `${messageOf(error)}; only ${restored.join(", ")} could be restored: name the others, and try again`,
    );
  }
  return [...chosen.keys()];
}

function choose(
  entries: readonly BackupEntry[],
  stores: readonly ServiceStore[],
  { services, recover = true }: RestoreOptions,
): Map<BackupEntry, ServiceStore> {
  const held = entries.map(({ service }) => service);
  const chosen = new Map<BackupEntry, ServiceStore>();
  for (const name of services ?? held) {
    const entry = entries.find(({ service }) => service === name);
    const store = stores.find(({ location }) => location.service === name);
    if (!entry) throw new UsageError(`the backup has no ${name}, only ${held.join(", ")}`);
    if (!store) throw new UsageError(`the backup has ${name}, which this Paddock does not know`);
    if (!recover && entry.serving) {
      throw new UsageError(
        `--skip-recovery: ${name} was serving as this backup was taken, so the backup may lack what it did next`,
      );
    }
    chosen.set(entry, store);
  }
  return chosen;
}

import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { messageOf, OperatorError } from "@paddock/runtime/errors";
import type { Location } from "../engines/engine.ts";
import { MissingStoreError } from "../engines/failure.ts";
import type { Schema } from "../schema.ts";
import { type Dump, withDump } from "./dump.ts";
import { BACKUP_FORMAT, type BackupEntry } from "./format.ts";

export interface ServiceStore {
  readonly location: Location;
  readonly schemas: readonly Schema[];
}

export interface BackupOptions {
  /** Leaves out a service that has no store, unless none has one. */
  readonly skipMissing?: boolean;
  readonly signal?: AbortSignal;
}

/**
 * Each store is held at its moment, in the order given, before any is read. So they are
 * milliseconds apart, however long the writing takes.
 */
export function writeBackup(
  stores: readonly ServiceStore[],
  output: Writable,
  { skipMissing = false, signal }: BackupOptions = {},
): Promise<BackupEntry[]> {
  async function hold(at: number, held: readonly Dump[]): Promise<BackupEntry[]> {
    const store = stores[at];
    if (!store) return write(held, output, signal);
    try {
      return await withDump(store.location, store.schemas, (dump) => hold(at + 1, [...held, dump]));
    } catch (error) {
      if (!skipMissing || !(error instanceof MissingStoreError)) throw error;
      if (held.length > 0 || at + 1 < stores.length) return hold(at + 1, held);
      throw new OperatorError(`no service has a store in ${error.place}`);
    }
  }
  return hold(0, []);
}

async function write(dumps: readonly Dump[], output: Writable, signal: AbortSignal | undefined) {
  const services = dumps.map(({ entry }) => entry);
  async function* text(): AsyncGenerator<string> {
    yield `${JSON.stringify({ format: BACKUP_FORMAT, services })}\n`;
    for (const { lines } of dumps) for await (const line of lines) yield `${line}\n`;
  }
  try {
    await pipeline(text, createGzip(), output, { signal });
  } catch (cause) {
    if (cause instanceof OperatorError) throw cause;
    throw new OperatorError(`cannot write the backup: ${messageOf(cause)}`, { cause });
  }
  return services;
}

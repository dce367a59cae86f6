import type { Writable } from "node:stream";
import { UsageError } from "@paddock/runtime/errors";
import { writeBackup } from "@paddock/store";
import type { PlaceFlags } from "./command.ts";
import { writeBackupFile } from "./file.ts";
import { type Choice, report, storesOf } from "./stores.ts";

export async function backup(file: string, { all, named }: Choice, flags: PlaceFlags) {
  if (all.some((service) => service === file)) {
    throw new UsageError(`the file comes first: paddock backup FILE ${file}`);
  }
  if (file === "-" && process.stdout.isTTY) {
    throw new UsageError("a terminal would damage the backup: redirect it, and drop kubectl's -t");
  }
  const skipMissing = named.length === 0;
  const services = all.filter((service) => skipMissing || named.includes(service));
  const stores = storesOf(services, flags);
  const write = (output: Writable, signal?: AbortSignal) =>
    writeBackup(stores, output, { skipMissing, signal });

  // A reader that goes away ends the process at once, and here that is a failure.
  process.exitCode = 1;
  report("saved", await (file === "-" ? write(process.stdout) : writeBackupFile(file, write)));
  process.exitCode = 0;
}

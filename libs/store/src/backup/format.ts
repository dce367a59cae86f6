// A dump is JSON lines: a header, any number of lines of rows, and a trailer that counts the rows.
// A backup is a line of contents and then one dump for each service, under gzip.
import { UsageError } from "@paddock/runtime/errors";
import { z } from "zod";

export const DUMP_FORMAT = "paddock-dump/1";
export const BACKUP_FORMAT = "paddock-backup/1";

export const Header = z.object({
  format: z.literal(DUMP_FORMAT),
  service: z.string(),
  versions: z.record(z.string(), z.int()),
});

export const Body = z.union([
  z.object({
    table: z.string().regex(/^\w+$/),
    rows: z.array(z.record(z.string(), z.union([z.string(), z.number(), z.null()]))),
  }),
  z.object({ totalRows: z.int() }),
]);

const Entry = z.object({
  service: z.string().regex(/^\w+$/),
  /** Of its last commit. */
  time: z.iso.datetime(),
  /** Whether the service was running, and so may have done more. */
  serving: z.boolean(),
});

export type BackupEntry = z.infer<typeof Entry>;

export const Contents = z.object({ format: z.literal(BACKUP_FORMAT), services: z.array(Entry) });

export function isTrailer(line: string): boolean {
  return line.startsWith('{"totalRows":');
}

export function parseLine<T>(schema: z.ZodType<T>, line: string, complaint: string): T {
  try {
    return schema.parse(JSON.parse(line.replace(/^\uFEFF/, "")));
  } catch {
    // The parser's message could quote user data.
    throw new UsageError(complaint);
  }
}

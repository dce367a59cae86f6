import { once } from "node:events";
import { EventMetadata } from "@paddock/api/common";
import { LeasingEvent } from "@paddock/api/leasing";
import { toYaml } from "@paddock/documents";
import { typeFilter } from "@paddock/events/subscriber";
import { describeResources } from "../lease/describe.ts";
import { withPaddock } from "../shared/connect.ts";
import { interruptible } from "../shared/interrupt.ts";
import type { OutputFormat, OutputOptions, ServerOptions } from "../shared/options.ts";
import { note, printable, timestamp, toJson } from "../shared/output.ts";

export interface TailOptions extends OutputOptions, ServerOptions {
  readonly fromStart?: boolean;
  readonly sinceCursor?: string;
  readonly type?: string[];
  readonly limit?: number;
}

/** Rows are printed as they come, so the widths are fixed, and a longer cell pushes the rest on. */
const COLUMNS = { TIME: 20, ID: 18, TYPE: 20, TRACE: 32, SUBJECT: 36, DETAILS: 0 };

export async function tail(options: TailOptions): Promise<void> {
  const { output, limit = Infinity } = options;
  const wants = typeFilter(options.type);
  const cursor = options.fromStart ? "earliest" : options.sinceCursor;
  let state: "starting" | "following" | "reconnecting" = "starting";
  const onRetry = () => {
    if (state !== "following") return;
    state = "reconnecting";
    note("Lost the connection to Paddock; the events will follow when it is back.");
  };

  await interruptible((signal) =>
    withPaddock(options, async ({ leasing }) => {
      let printed = 0;
      for await (const { metadata, event } of leasing.watch({ cursor }, { signal, onRetry })) {
        if (state === "starting" && output === "table") await write(row(Object.keys(COLUMNS)));
        state = "following";
        if (!metadata || !event || !wants(metadata.type)) continue;
        await write(format(output, metadata, event));
        if (++printed === limit) return;
      }
    }),
  );
}

function format(output: OutputFormat, metadata: EventMetadata, event: LeasingEvent): string {
  if (output === "table") {
    const { time, id, type, traceparent, subject } = metadata;
    const shortType = type.split(".").slice(-2).join(".");
    return row([
      timestamp(time),
      id,
      shortType,
      traceparent.split("-")[1],
      subject,
      details(event),
    ]);
  }
  const value = { metadata: EventMetadata.toJSON(metadata), event: LeasingEvent.toJSON(event) };
  return output === "json" ? `${toJson(value)}\n` : `---\n${toYaml(value)}`;
}

function details({ lease, resource, dynamicType }: LeasingEvent): string | undefined {
  if (lease) return `${lease.owner}: ${describeResources(lease)}`;
  if (resource) return `${resource.type}, ${resource.state}`;
  return dynamicType && `${dynamicType.minCount} to ${dynamicType.maxCount} resources`;
}

function row(cells: readonly (string | undefined)[]): string {
  const padded = Object.values(COLUMNS).map((width, at) =>
    printable(cells[at] || "-").padEnd(width),
  );
  return `${padded.join("  ")}\n`;
}

/** A slow reader holds the stream back, instead of filling our memory. */
async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

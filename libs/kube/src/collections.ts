import { LARGEST_CLUSTER_REPLY_BYTES } from "@paddock/runtime/limits";
import { badReply, isKubeError, parseJson, replyTooLarge, statusError } from "./errors.ts";
import { isRecord, type KubeObject, type ObjectType } from "./objects.ts";
import type { List, WatchEvent } from "./options.ts";

const MOST_LIST_STARTS = 3;
const NEWLINE = 0x0a;

interface Page {
  readonly metadata?: { readonly resourceVersion?: string; readonly continue?: string };
  readonly items?: KubeObject[] | null;
}

/** A list's items come without their type, and metadata alone comes as PartialObjectMetadata. */
export function typed<T extends object>(object: T, { apiVersion, kind }: ObjectType): T {
  return Object.assign(object, { apiVersion, kind });
}

/**
 * Follows a list's pages. If the snapshot is compacted away midway it starts over: the token that
 * the server offers instead would mix two moments, and no watch could go on from that.
 */
export async function readPages<Kept>(
  fetchPage: (token: string | undefined) => Promise<Page>,
  keep: (object: KubeObject) => Kept,
): Promise<List<Kept>> {
  for (let starts = 1; ; starts++) {
    const items: Kept[] = [];
    let token: string | undefined;
    try {
      for (;;) {
        const page = await fetchPage(token);
        if (page.items === undefined) throw badReply("is not a list");
        for (const item of page.items ?? []) items.push(keep(item));
        token = page.metadata?.continue;
        if (!token) return { items, resourceVersion: page.metadata?.resourceVersion ?? "" };
      }
    } catch (error) {
      const expired = token && isKubeError(error) && error.status === 410;
      if (!expired || starts === MOST_LIST_STARTS) throw error;
    }
  }
}

/** Turns a watch's chunks into events, one a line. An `ERROR` event is thrown. */
export function eventDecoder(onEvent: (event: WatchEvent) => void): (chunk: Buffer) => void {
  let unfinished: Buffer[] = [];
  let unfinishedBytes = 0;
  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const line =
        unfinished.length === 0
          ? chunk.toString("utf8", start, end)
          : Buffer.concat([...unfinished, chunk.subarray(start, end)]).toString();
      unfinished = [];
      unfinishedBytes = 0;
      start = end + 1;
      if (line.trim() !== "") onEvent(toEvent(parseJson(line)));
    }
    unfinishedBytes += chunk.length - start;
    if (unfinishedBytes > LARGEST_CLUSTER_REPLY_BYTES) throw replyTooLarge();
    if (start < chunk.length) unfinished.push(chunk.subarray(start));
  };
}

function toEvent(value: unknown): WatchEvent {
  if (!isRecord(value) || !isRecord(value.object)) throw badReply("is not a watch event");
  if (value.type === "ERROR") throw statusError(value.object);
  return value as unknown as WatchEvent;
}

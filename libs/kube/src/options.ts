import type { Context } from "@opentelemetry/api";
import type { KubeObject } from "./objects.ts";

/** An object, or its JSON as text or bytes. Nothing is added to it or dropped from it. */
export type Body = object | string | Uint8Array;

export interface CallOptions {
  /** Ends the call wherever it waits, rejecting with the signal's reason. */
  readonly signal?: AbortSignal | undefined;
  /** How long the server has to answer each request, once it is sent. */
  readonly timeoutMs?: number | undefined;
  /** Sent as `traceparent`. */
  readonly trace?: Context | undefined;
  /** Takes this call's Warning headers, in place of the client's own `onWarning`. */
  readonly onWarning?: ((warning: string) => void) | undefined;
}

export interface GetOptions extends CallOptions {
  readonly subresource?: string | undefined;
  /** Asks only for `apiVersion`, `kind` and `metadata`. */
  readonly metadataOnly?: boolean | undefined;
}

export interface WriteOptions extends GetOptions {
  readonly dryRun?: boolean | undefined;
  /** `paddock` by default. */
  readonly fieldManager?: string | undefined;
  readonly fieldValidation?: "Ignore" | "Warn" | "Strict" | undefined;
}

export interface PatchOptions extends WriteOptions {
  /** A JSON merge patch by default. */
  readonly type?: "merge" | "strategic" | "json" | undefined;
}

export interface ApplyOptions extends WriteOptions {
  /** Takes over the fields that another manager holds. */
  readonly force?: boolean | undefined;
}

export interface Applied<T = KubeObject> {
  readonly object: T;
  readonly created: boolean;
}

export type PropagationPolicy = "Background" | "Foreground" | "Orphan";

export interface DeleteOptions extends CallOptions {
  /** `Background` by default, since the server's own default orphans a Job's pods. */
  readonly propagationPolicy?: PropagationPolicy | undefined;
  /** Preconditions. One that does not hold gives `Conflict`. */
  readonly uid?: string | undefined;
  readonly resourceVersion?: string | undefined;
  readonly gracePeriodSeconds?: number | undefined;
  readonly dryRun?: boolean | undefined;
}

/** Which objects of a kind to list or watch. */
export interface Selection {
  /** Every namespace by default. */
  readonly namespace?: string | undefined;
  readonly labelSelector?: string | undefined;
  readonly fieldSelector?: string | undefined;
  /** Asks only for `apiVersion`, `kind` and `metadata`. */
  readonly metadataOnly?: boolean | undefined;
}

export interface ListOptions<T = KubeObject, Kept = T> extends Selection, CallOptions {
  readonly pageSize?: number | undefined;
  /** Runs as each page arrives, so that only what it returns stays in memory. */
  readonly trim?: ((object: T) => Kept) | undefined;
}

export interface List<T = KubeObject> {
  readonly items: T[];
  /** Where a watch goes on from. */
  readonly resourceVersion: string;
}

export interface WatchOptions extends Selection, CallOptions {
  /** Without it, the watch starts with an `ADDED` for each object that exists. */
  readonly resourceVersion?: string | undefined;
  /** When the server should end the watch. One that outlasts this has stalled, and is cut. */
  readonly timeoutSeconds?: number | undefined;
  /** Called once the server has accepted the watch. */
  readonly onOpen?: (() => void) | undefined;
}

/** A bookmark's object holds nothing but `metadata.resourceVersion`. */
export interface WatchEvent<T = KubeObject> {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  readonly object: T;
}

/** Someone to impersonate. */
export interface Identity {
  readonly user: string;
  readonly uid?: string | undefined;
  readonly groups?: readonly string[] | undefined;
  readonly extra?: Readonly<Record<string, readonly string[]>> | undefined;
}

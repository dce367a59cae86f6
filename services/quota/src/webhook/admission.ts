import type { Context } from "@opentelemetry/api";
import type { KubeObject } from "@paddock/kube";
import type { Denial } from "../domain/hierarchy/denial.ts";

export interface UserInfo {
  readonly username: string;
  readonly uid?: string | undefined;
  readonly groups: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>> | undefined;
}

/** An AdmissionReview's request. Of its objects, only `metadata` has been checked. */
export interface AdmissionRequest<T = KubeObject> {
  readonly uid: string;
  readonly operation: "CREATE" | "UPDATE" | "DELETE" | "CONNECT";
  /** The plural, such as `pods`. */
  readonly resource: string;
  /** These three are empty where they do not apply. */
  readonly subresource: string;
  readonly namespace: string;
  readonly fieldManager: string;
  /** The object's own name, which is there even if it was generated. */
  readonly name: string;
  readonly user: UserInfo;
  readonly dryRun: boolean;
  /** There for every CREATE and UPDATE. */
  readonly object: T | undefined;
  /** There for every UPDATE and DELETE. */
  readonly oldObject: T | undefined;
}

export interface AdmissionCall {
  /** Aborts when the API server stops waiting. It is made on first use, which has a cost. */
  readonly signal: AbortSignal;
  readonly trace: Context;
}

export interface PatchOperation {
  readonly op: "add";
  readonly path: string;
  readonly value: unknown;
}

export type Verdict =
  | {
      readonly allowed: true;
      readonly warnings?: readonly string[];
      readonly patch?: readonly PatchOperation[];
    }
  | { readonly allowed: false; readonly denial: Denial };

/** Throwing refuses the request: with 400 for a `ResourceError`, and otherwise with 503. */
export type AdmissionHandler<T = KubeObject> = (
  request: AdmissionRequest<T>,
  call: AdmissionCall,
) => Promise<Verdict> | Verdict;

/** A handler of whatever kind of object. */
export type AnyHandler = AdmissionHandler<never>;

export const ALLOW: Verdict = { allowed: true };

export function deny(code: Denial["code"], message: string): Verdict {
  return { allowed: false, denial: { code, message } };
}

export function verdictOf(denial: Denial | undefined): Verdict {
  return denial ? { allowed: false, denial } : ALLOW;
}

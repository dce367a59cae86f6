import type { KubeClient } from "@paddock/kube";
import type { ObjectRef } from "@paddock/kube/objects";
import type { Clock } from "@paddock/runtime/time";
import type { ChainResult } from "../domain/checks/chain.ts";
import type { CheckChain, Facts } from "../domain/checks/types.ts";
import type { Notifier } from "../domain/config.ts";
import type { Subject } from "../domain/template/types.ts";
import type { ObjectPatch } from "../domain/triggers/types.ts";

/**
 * All that plugins do outside the process. Each call ends by a deadline of its own, and no
 * failure's message holds a credential.
 */
export interface Plugins {
  /** Fetches what the chains' checks need. It writes nothing, and a failure becomes a fact. */
  gather(chains: readonly CheckChain[], subject: Subject, signal: AbortSignal): Promise<Facts>;
  /** Takes a Lease for each `stagger` that passed in the chosen chain, or none. Never rejects. */
  takeTurn(result: ChainResult, node: string, signal: AbortSignal): Promise<Turn>;
  patch(patch: ObjectPatch, subject: Subject, signal: AbortSignal): Promise<void>;
  notify(notifier: Notifier, subject: Subject, signal: AbortSignal): Promise<void>;
}

export type Turn =
  | {
      readonly granted: true;
      /** For a transition that was not stored after all. Never rejects. */
      giveBack(): Promise<void>;
    }
  | { readonly granted: false; readonly reason: string; readonly ref: ObjectRef };

export interface Surroundings {
  readonly kube: KubeClient;
  readonly clock: Clock;
  /** For each check, patch and message. */
  readonly timeoutMs: number;
}

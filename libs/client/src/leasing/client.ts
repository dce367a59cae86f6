import type { LeasingServiceDefinition } from "@paddock/api/leasing";
import { Scope } from "@paddock/runtime/scope";
import type { Connection } from "../rpc/connection.ts";
import type { Methods } from "../rpc/methods.ts";
import { acquire } from "./acquire.ts";
import { checkRequestShape } from "./request-shape.ts";
import type { AcquireOptions, HeldLease, LeaseRequest, WithLeaseOptions } from "./types.ts";

export type LeasingConnection = Connection<LeasingServiceDefinition>;

type Work<Result> = (lease: HeldLease, signal: AbortSignal) => Result | Promise<Result>;

/** Every RPC of the leasing service, and two ways to hold a lease that look after it. */
export interface LeasingClient extends Methods<LeasingServiceDefinition> {
  /** Waits for a lease, keeping its place in the queue through broken connections and restarts. */
  readonly acquire: (request: LeaseRequest, options?: AcquireOptions) => Promise<HeldLease>;

  /**
   * Acquires a lease, runs `work` and releases the lease, whatever happens. The work's signal
   * aborts if the lease is lost, and the call then rejects with the loss once the work has stopped.
   */
  readonly withLease: <Result>(
    request: LeaseRequest,
    work: Work<Result>,
    options?: WithLeaseOptions,
  ) => Promise<Result>;
}

export function leasingClient(connection: LeasingConnection): LeasingClient {
  const client: LeasingClient = {
    ...connection.methods,
    acquire: (request, options = {}) =>
      connection.finishBeforeClose(acquire(connection, request, options)),
    async withLease(request, work, options = {}) {
      // A copy of what is no object would hide the mistake.
      checkRequestShape(request);
      const releaseAs = options.releaseAs ?? request.returnState ?? "dirty";
      const returnState = request.returnState ?? releaseAs;
      const lease = await client.acquire({ ...request, returnState }, options);
      return runThenRelease(lease, work, { signal: options.signal, releaseAs });
    },
  };
  return client;
}

async function runThenRelease<Result>(
  lease: HeldLease,
  work: Work<Result>,
  { signal, releaseAs }: WithLeaseOptions,
): Promise<Result> {
  const scope = new Scope(lease.signal, signal);
  let result: Result;
  try {
    result = await work(lease, scope.signal);
  } catch (error) {
    // Work that the loss stopped throws some AbortError, which says less than the loss does.
    const cause: unknown = lease.signal.aborted ? lease.signal.reason : error;
    await lease.release(releaseAs).catch(() => {});
    throw cause;
  } finally {
    scope.detach();
  }
  await lease.release(releaseAs);
  lease.signal.throwIfAborted();
  return result;
}

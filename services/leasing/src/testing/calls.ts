// The client's side of a gRPC call.
import { type Duration, durationFromMs } from "@paddock/api/common";
import type { AcquireLeaseResponse, Lease } from "@paddock/api/leasing";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

export function seconds(count: number): Duration {
  return durationFromMs(count * SECOND);
}

export function namesOf({ resources }: { resources: readonly { name: string }[] }): string[] {
  return resources.map(({ name }) => name);
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const collected: T[] = [];
  for await (const item of items) collected.push(item);
  return collected;
}

/** An AcquireLease or WatchLease stream, read as it arrives. */
export class LeaseStream {
  readonly messages: Lease[] = [];
  /** The first message. */
  readonly opened: Promise<Lease>;
  /** The last message, once the stream has ended well. */
  readonly outcome: Promise<Lease>;
  readonly #cancel = new AbortController();

  constructor(open: (signal: AbortSignal) => AsyncIterable<AcquireLeaseResponse>) {
    let heard: (lease: Lease) => void = () => {};
    const first = new Promise<Lease>((resolve) => (heard = resolve));
    const read = async (): Promise<Lease> => {
      for await (const { lease } of open(this.#cancel.signal)) {
        if (!lease) throw new Error("a message has no lease");
        this.messages.push(lease);
        heard(lease);
      }
      return this.latest;
    };
    this.outcome = read();
    this.opened = Promise.race([first, this.outcome]);
    // Most tests leave some stream unread.
    for (const promise of [this.outcome, this.opened]) promise.catch(() => {});
  }

  get latest(): Lease {
    const lease = this.messages.at(-1);
    if (!lease) throw new Error("the stream has had no message");
    return lease;
  }

  cancel(): void {
    this.#cancel.abort();
  }
}

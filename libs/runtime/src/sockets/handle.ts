import type { Http2Session } from "node:http2";
import type { Socket } from "node:net";

/** A session forbids `pause` on its socket. Node's HTTP/1 server stops its sockets this way too. */
export interface Handle {
  /** The TCP under TLS. */
  readonly _parent?: Handle;
  readonly writeQueueSize: number;
  readStop(): void;
  readStart(): void;
}

export function handleOf(session: Http2Session): Handle | undefined {
  const socket = session.socket as (Socket & { _handle: Handle | null }) | undefined;
  return socket?._handle ?? undefined;
}

/** A peer that takes no answers must not be read from. Node starts again when its write is done. */
export function readUnlessBlocked(handle: Handle): void {
  // TLS's own queue also keeps a write that failed.
  if ((handle._parent ?? handle).writeQueueSize === 0) handle.readStart();
}

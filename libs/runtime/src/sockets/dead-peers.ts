import type { Http2Session } from "node:http2";
import { handleOf, readUnlessBlocked } from "./handle.ts";

const CHECK_EVERY_MS = 1000;

const watched = new WeakSet<Http2Session>();

/**
 * Once a write over TLS has failed, Node never finishes the next, and it does not read while it
 * writes. Only reading shows that the peer has gone, so its streams would stay open for ever.
 */
export function watchForDeadPeer(session: Http2Session): void {
  if (watched.has(session)) return;
  watched.add(session);
  const handle = handleOf(session);
  if (!handle?._parent) return;
  const timer = setInterval(() => {
    if (handle.writeQueueSize > 0) readUnlessBlocked(handle);
  }, CHECK_EVERY_MS).unref();
  session.once("close", () => clearInterval(timer));
}

import type { Credentials } from "../access/credentials.ts";
import type { Principal } from "../access/principal.ts";
import type { Visit } from "../access/visit.ts";
import type { ApiError } from "../errors.ts";
import type { Place } from "../load.ts";

interface Interruptible {
  interrupt(reason: ApiError): void;
}

/** A call that was let in. It keeps its place until its stream has closed and its handler returned. */
export class Pass {
  readonly principal: Principal;
  readonly place: Place;
  /** Why the caller may no longer have this stream. */
  withdrawn: ApiError | undefined;
  #running: Interruptible | undefined;
  #closed = false;
  #stopWatching: (() => void) | undefined;

  constructor(principal: Principal, place: Place) {
    this.principal = principal;
    this.place = place;
  }

  watch(visit: Visit, credentials: Credentials): void {
    this.#stopWatching = visit.watch(credentials, (reason) => {
      this.withdrawn = reason;
      this.#running?.interrupt(reason);
    });
  }

  /** The handler starts. */
  begin(call: Interruptible): void {
    this.#running = call;
    if (this.withdrawn) call.interrupt(this.withdrawn);
  }

  /** The handler has returned. */
  finish(): void {
    this.#running = undefined;
    if (this.#closed) this.place.leave();
  }

  /** The stream has closed. */
  close(): void {
    this.#closed = true;
    this.#stopWatching?.();
    if (!this.#running) this.place.leave();
  }
}

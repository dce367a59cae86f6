import { GraphEvent } from "@paddock/api/graph";
import { watchEvents } from "@paddock/events";
import { isAmong } from "../domain/ownership.ts";
import { MANAGE } from "./access.ts";
import type { Backends, Handlers } from "./calls.ts";

/** A watcher's cursor must keep moving, or others' events alone would make it expire. */
const HIDDEN_PER_CURSOR = 100;

export function watchHandler({ store }: Backends): Handlers<"watch"> {
  return {
    async *watch({ cursor }, { caller, may, signal }) {
      const messages = watchEvents(store.core, cursor, (it) => GraphEvent.fromJSON(it), signal);
      let hidden = 0;
      for await (const message of messages) {
        const { event } = message;
        // Asked each time, so that a permission that is withdrawn stops an open stream too.
        if (!event || isAmong(caller, event.audience) || (await may(MANAGE))) yield message;
        else if (hidden++ % HIDDEN_PER_CURSOR === 0) yield { cursor: message.cursor };
      }
    },
  };
}

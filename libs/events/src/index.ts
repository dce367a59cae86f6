export { type NewEvent, outboxRetention, outboxSchema, recordEvent } from "./outbox.ts";
export { startRelay } from "./relay.ts";
export { watchEvents } from "./watch.ts";
export { eventId } from "./wire.ts";

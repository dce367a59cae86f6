import { Ajv } from "ajv";
import { connect } from "nats";
import { expect } from "vitest";
import { readPage } from "./pages.ts";

/** Holds every event on a NATS server to the AsyncAPI document, and gives their subjects. */
export async function checkEvents(natsUrl: string): Promise<Set<string>> {
  const { channels, components } = JSON.parse(readPage("docs/reference/asyncapi.json"));
  const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema({ components }, "api");
  const problemsOf = ({ $ref }, value) => (ajv.validate(`api${$ref}`, value) ? [] : ajv.errors);
  const subjects = new Set<string>();
  const nats = await connect({ servers: natsUrl });
  try {
    const { streams } = await nats.jetstreamManager();
    for await (const { config, state } of streams.list()) {
      for (let seq = state.first_seq; seq > 0 && seq <= state.last_seq; seq++) {
        const event = await streams.getMessage(config.name, { seq });
        expect(Object.keys(channels)).toContain(event.subject);
        const name = channels[event.subject].messages.event.$ref.split("/").at(-1);
        const { headers, payload } = components.messages[name];
        const sent = Object.fromEntries(Array.from(event.header, ([key, [value]]) => [key, value]));
        const problems = [...problemsOf(headers, sent), ...problemsOf(payload, event.json())];
        expect({ [event.subject]: problems }).toEqual({ [event.subject]: [] });
        subjects.add(event.subject);
      }
    }
  } finally {
    await nats.close();
  }
  return subjects;
}

import { GraphEvent } from "@paddock/api/graph";
import type { NewEvent } from "@paddock/events";
import type { Cause } from "@paddock/runtime/cause";
import type { RunVerb } from "../domain/ledger.ts";
import { audienceOf } from "../domain/ownership.ts";
import type { Run, Vertex } from "../domain/run.ts";
import { runMessage, vertexMessage } from "./messages.ts";

export function runEvent(verb: RunVerb, run: Run, cause: Cause): NewEvent {
  return encode(`run.${verb}`, run, cause, { run: runMessage(run), vertex: undefined });
}

export function vertexEvent(run: Run, vertex: Vertex): NewEvent {
  const type = `vertex.${vertex.state.toLowerCase()}`;
  return encode(type, run, run, { run: undefined, vertex: vertexMessage(vertex) });
}

function encode(
  type: string,
  run: Run,
  { caller, trace }: Cause,
  entity: Pick<GraphEvent, "run" | "vertex">,
): NewEvent {
  const { id, name } = run;
  const audience = audienceOf(run);
  const body = GraphEvent.toJSON({ caller, name, ...entity, audience, truncated: false });
  return { type: `paddock.graph.v1.${type}`, subject: id, body, trace };
}

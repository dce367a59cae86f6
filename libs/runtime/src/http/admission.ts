import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Door } from "../access/door.ts";
import type { Place } from "../load.ts";
import type { ListenOptions } from "../service.ts";
import { foreignness } from "./origin.ts";
import { sendRefusal } from "./refusal.ts";

/** Passes on the requests that come from no other site's page, and for which there is room. */
export function admitting(
  door: Door,
  listener: RequestListener,
  { essential = [] }: ListenOptions = {},
): RequestListener {
  const isEssential = (url: string): boolean =>
    essential.some((path) => url.startsWith(path) && (url[path.length] ?? "?") === "?");

  return (request, response) => {
    try {
      const foreign = foreignness(request, door.policy.checksHost);
      if (foreign) throw foreign;
      const place = (isEssential(request.url ?? "") ? door.essential : door.ordinary).enter(
        "calls",
      );
      response.on("close", () => place.leave());
      // A pipelined request's response, which has no socket yet, is not told if that breaks.
      if (!response.socket) leaveWith(request.socket, response, place);
      holdBody(door, place, request);
    } catch (error) {
      door.count(error);
      return void sendRefusal(response, error);
    }
    listener(request, response);
  };
}

function leaveWith(socket: Socket, response: ServerResponse, place: Place): void {
  const leave = (): void => place.leave();
  socket.setMaxListeners(0).on("close", leave);
  response.on("close", () => socket.off("close", leave));
}

function holdBody(door: Door, place: Place, request: IncomingMessage): void {
  const { "content-length": declared, "transfer-encoding": encoding } = request.headers;
  const refusal = place.hold(Number(declared ?? 0));
  if (refusal) throw refusal;
  if (encoding === undefined) return;
  let bytes = 0;
  // Unlike `on`, this does not start the flow, so only what the route reads is counted.
  request.prependListener("data", (chunk: Buffer | string) => {
    const late = place.hold((bytes += chunk.length));
    if (!late) return;
    door.count(late);
    // The answer is the route's by now.
    request.destroy();
  });
}

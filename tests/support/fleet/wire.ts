import { once } from "node:events";
import {
  type ClientHttp2Session,
  connect,
  constants,
  createSecureServer,
  type IncomingHttpHeaders,
  type ServerHttp2Session,
  type ServerHttp2Stream,
} from "node:http2";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { cleanUp } from "@paddock/testing";

const GRPC = { ":status": 200, "content-type": "application/grpc" };
const UNAVAILABLE = { "grpc-status": "14", "grpc-message": "the connection broke" };

export interface Step {
  /** Such as `PutClaims`. */
  readonly method: string;
  /** `request`: before it arrives. `answer`: once it has taken effect, before its caller hears. */
  readonly at: "request" | "answer";
  /** Only calls whose request holds this text, such as a node's name. */
  readonly about?: string;
}

/** Holds every call at its step, retries too, until it is lifted in one of two ways. */
export interface Stop {
  /** Resolves once a call is held. */
  readonly reached: Promise<void>;
  /** The held calls fail as UNAVAILABLE, and go no further. */
  drop(this: void): void;
  /** They go on. A request arrives even if its caller has died meanwhile. */
  resume(this: void): void;
}

export interface Wire {
  readonly port: number;
  stop(this: void, step: Step): Stop;
}

interface Trap extends Step {
  /** Resolves with whether the call may go on. */
  hold(): Promise<boolean>;
}

/**
 * Carries one service's gRPC calls to another on loopback, and can stop them on the way. It has the
 * callee's certificate, and passes on the caller's token.
 */
export async function startWire(
  targetPort: number,
  { ca, cert, key }: { ca: string; cert: string; key: string },
): Promise<Wire> {
  const traps = new Set<Trap>();
  const callers = new Set<ServerHttp2Session>();
  let target: ClientHttp2Session | undefined;

  async function carry(caller: ServerHttp2Stream, headers: IncomingHttpHeaders): Promise<void> {
    const request = await buffer(caller.iterator({ destroyOnReturn: false }));
    const passes = async (at: Step["at"]): Promise<boolean> => {
      const trap = [...traps].find(
        (each) =>
          each.at === at &&
          headers[":path"]?.endsWith(`/${each.method}`) &&
          request.includes(each.about ?? ""),
      );
      return trap?.hold() ?? true;
    };
    if (!(await passes("request"))) throw new Error("dropped");

    if (!target || target.closed || target.destroyed) {
      target = connect(`https://127.0.0.1:${targetPort}`, { ca }).on("error", () => {});
    }
    const callee = target.request(headers).on("error", () => {});
    let trailers: IncomingHttpHeaders = UNAVAILABLE;
    callee.on("trailers", (sent) => (trailers = sent));
    // A call that fails at once has its status among its headers.
    callee.on("response", (sent) => {
      if (sent["grpc-status"]) trailers = withoutPseudo(sent);
    });
    caller.on("close", () => callee.close(constants.NGHTTP2_CANCEL));
    callee.end(request);
    for await (const chunk of callee) {
      if (!caller.headersSent && !(await passes("answer"))) throw new Error("dropped");
      begin(caller).write(chunk);
    }
    finish(caller, trailers);
  }

  const server = createSecureServer({ cert, key });
  server.on("session", (session) => {
    callers.add(session.on("close", () => callers.delete(session)));
  });
  server.on("stream", (caller: ServerHttp2Stream, headers) => {
    caller.on("error", () => {});
    carry(caller, headers).catch(() => finish(caller, UNAVAILABLE));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => {
    for (const session of [...callers, target]) session?.destroy();
    server.close();
  });

  return {
    port: (server.address() as AddressInfo).port,
    stop(step) {
      const [reached, lifted] = [deferred<void>(), deferred<boolean>()];
      const trap = { ...step, hold: () => (reached.resolve(), lifted.promise) };
      traps.add(trap);
      const lift = (goOn: boolean) => () => (traps.delete(trap), lifted.resolve(goOn));
      return { reached: reached.promise, drop: lift(false), resume: lift(true) };
    },
  };
}

function begin(caller: ServerHttp2Stream): ServerHttp2Stream {
  if (!caller.headersSent) caller.respond(GRPC, { waitForTrailers: true });
  return caller;
}

function finish(caller: ServerHttp2Stream, trailers: IncomingHttpHeaders): void {
  if (caller.closed || caller.destroyed) return;
  begin(caller)
    .once("wantTrailers", () => caller.sendTrailers(trailers))
    .end();
}

function withoutPseudo(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !name.startsWith(":")));
}

function deferred<Value>() {
  let resolve!: (value: Value) => void;
  const promise = new Promise<Value>((settle) => (resolve = settle));
  return { promise, resolve };
}

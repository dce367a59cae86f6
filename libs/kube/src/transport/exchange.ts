import type { ClientRequest, IncomingMessage } from "node:http";
import { codeOf, messageOf } from "@paddock/runtime/errors";
import { LARGEST_CLUSTER_REPLY_BYTES } from "@paddock/runtime/limits";
import { systemClock } from "@paddock/runtime/time";
import { onAbort } from "../abort.ts";
import { KubeError, replyTooLarge } from "../errors.ts";

export interface Reply {
  readonly status: number;
  readonly headers: IncomingMessage["headers"];
  readonly body: string;
}

/** Takes a successful reply's body as it arrives. If it throws, the exchange ends so. */
export interface Stream {
  open(): void;
  data(chunk: Buffer): void;
}

export interface Exchange {
  /** The server's address, for errors. */
  readonly server: string;
  readonly body: Uint8Array | undefined;
  readonly timeoutMs: number;
  readonly signal: AbortSignal | undefined;
  /** Aborts when the client is closed. */
  readonly closed: AbortSignal;
  readonly stream: Stream | undefined;
}

/** A kept-alive connection closed before any reply: most likely, the request was never read. */
export class StaleConnection extends KubeError {}

const CLOSED = new Set(["ECONNRESET", "EPIPE"]);
const UNTRUSTED = /CERT|UNABLE_TO_VERIFY|UNKNOWN_CA/;

/** Sends one request and reads its reply, whatever the status. */
export function exchange(request: ClientRequest, options: Exchange): Promise<Reply> {
  const { server, body, timeoutMs, signal, closed } = options;
  return new Promise((resolve, reject) => {
    let answered = false;
    let ended = false;
    const end = (): void => {
      ended = true;
      for (const cancel of cancels) cancel();
    };
    const fail = (error: unknown): void => {
      if (ended) return;
      end();
      reject(error);
      request.destroy();
    };
    const broke = (error: Error): void =>
      fail(networkError(server, error, request.reusedSocket && !answered));
    const cancels = [
      // Real time, whatever clock was injected: this bounds a wait on a socket.
      systemClock.after(timeoutMs, () => fail(tooSlow(server, timeoutMs))),
      onAbort(signal, () => fail(signal?.reason)),
      onAbort(closed, () => fail(closed.reason)),
    ];

    request.on("error", broke).on("response", (response) => {
      answered = true;
      const { statusCode: status = 0, headers } = response;
      const stream = status === 200 ? options.stream : undefined;
      const chunks: Buffer[] = [];
      let bytes = 0;
      const guarded = (step: () => void): void => {
        try {
          if (!ended) step();
        } catch (error) {
          fail(error);
        }
      };
      response.on("error", broke);
      response.on("data", (chunk: Buffer) => {
        if (stream) guarded(() => stream.data(chunk));
        else if ((bytes += chunk.length) <= LARGEST_CLUSTER_REPLY_BYTES) chunks.push(chunk);
        else fail(replyTooLarge());
      });
      response.on("end", () =>
        guarded(() => {
          resolve({ status, headers, body: Buffer.concat(chunks).toString() });
          end();
        }),
      );
      if (stream) guarded(() => stream.open());
    });
    request.end(body);
  });
}

function tooSlow(server: string, timeoutMs: number): KubeError {
  const message = `the cluster at ${server} did not answer within ${timeoutMs / 1000}s`;
  return new KubeError("DeadlineExceeded", message, { transient: true });
}

function networkError(server: string, error: Error, wasIdle: boolean): KubeError {
  const code = codeOf(error) ?? "";
  const cause = messageOf(error).trim();
  if (UNTRUSTED.test(code)) {
    return new KubeError("Untrusted", `TLS with the cluster at ${server} failed: ${cause}`);
  }
  const Kind = wasIdle && CLOSED.has(code) ? StaleConnection : KubeError;
  return new Kind("Unreachable", `cannot reach the cluster at ${server}: ${cause}`, {
    transient: true,
  });
}

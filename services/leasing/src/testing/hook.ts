import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { cleanUp, eventually } from "@paddock/testing";
import type { StepInput } from "../steps/action.ts";

export interface HookCall extends StepInput {
  readonly headers: IncomingHttpHeaders;
  /** Resolves once the call is answered, or its caller has hung up. */
  readonly closed: Promise<unknown>;
  /** An object goes as JSON, and a string as plain text. */
  answer(status?: number, body?: object | string): void;
}

export interface TestHook {
  readonly url: string;
  readonly calls: HookCall[];
  /** Waits for the first call that `next` has not yet returned. */
  next(): Promise<HookCall>;
}

/** A step's hook on loopback. Calls stay open until `onCall` or the test answers them. */
export async function testHook(onCall?: (call: HookCall) => void): Promise<TestHook> {
  const calls: HookCall[] = [];
  const server = createServer((request, response) => {
    const answer: HookCall["answer"] = (status = 200, body = "") => {
      const plain = typeof body === "string";
      response.writeHead(status, { "content-type": plain ? "text/plain" : "application/json" });
      response.end(plain ? body : JSON.stringify(body));
    };
    const closed = once(response, "close");
    json(request).then(
      (input) => {
        const call = { ...(input as StepInput), headers: request.headers, closed, answer };
        calls.push(call);
        onCall?.(call);
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => {
    server.close();
    server.closeAllConnections();
  });

  let taken = 0;
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    calls,
    next() {
      const index = taken++;
      return eventually(() => {
        const call = calls[index];
        if (!call) throw new Error(`the hook has had ${calls.length} calls, not ${index + 1}`);
        return call;
      });
    },
  };
}

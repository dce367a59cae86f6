import { type IncomingMessage, request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { readToken } from "@paddock/credentials";
import { LARGEST_BODY_BYTES } from "@paddock/runtime/limits";
import { readWithin } from "@paddock/runtime/reading";
import type { HookAction } from "../domain/config.ts";
import { type Action, naming, parseOutput } from "./action.ts";

/** Not `fetch`, which gives up on a reply after five minutes whatever the step's timeout. */
export const callHook: Action<HookAction> = async (
  { url, tokenFile },
  input,
  { signal, trace },
) => {
  const body = JSON.stringify(input);
  const headers: Record<string, string> = { "content-type": "application/json", ...trace };
  if (tokenFile !== undefined) {
    headers.authorization = `Bearer ${readToken("the token file", tokenFile)}`;
  }
  const send = new URL(url).protocol === "https:" ? httpsRequest : httpRequest;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    send(url, { method: "POST", headers, signal, agent: false }, resolve)
      .on("error", reject)
      .end(body);
  });

  const text = String(
    await readWithin(response, LARGEST_BODY_BYTES).catch(naming("the hook's reply")),
  );
  const { statusCode = 0 } = response;
  if (statusCode < 200 || statusCode > 299) {
    throw new Error(`the hook answered ${statusCode}${text.trim() && `: ${text.trim()}`}`);
  }
  return response.headers["content-type"]?.includes("json") ? parseOutput(text) : {};
};

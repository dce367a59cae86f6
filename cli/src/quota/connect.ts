import { PaddockError, type QuotaClient } from "@paddock/client";
import { withPaddock } from "../shared/connect.ts";
import type { ServerOptions } from "../shared/options.ts";

/** What the API server puts before a webhook's own words, about objects that the user never named. */
const PREAMBLE =
  /^admission webhook "[^"]+\.(?:hnc\.x-k8s\.io|paddock\.dev)" denied the request: (?:Operation cannot be fulfilled on \S+ "[^"]*": )?/;

/** `withPaddock` for the quota service. `reword` puts its errors in the command's terms. */
export function withQuota<Result>(
  options: ServerOptions,
  work: (quota: QuotaClient) => Promise<Result>,
  reword = (message: string): string => message.replace(PREAMBLE, ""),
): Promise<Result> {
  return withPaddock(options, ({ quota }) =>
    work(quota).catch((error: unknown) => {
      if (!(error instanceof PaddockError)) throw error;
      throw new PaddockError(error.code, error.reason, reword(error.message), error.details);
    }),
  );
}

import { type CallOptions, pages } from "@paddock/client";
import type { Answer, ClaimCalls, Named } from "./claim-keeper.ts";

/** The three RPCs that every service with claims has. */
export interface ClaimsClient<Claim> {
  readonly putClaims: (
    request: { owner: string; claims: readonly Claim[] },
    options: CallOptions,
  ) => Promise<{ results: Answer[] }>;
  readonly releaseClaims: (
    request: { owner: string; names: readonly string[] },
    options: CallOptions,
  ) => Promise<unknown>;
  readonly listClaims: (
    request?: { owner?: string; pageSize?: number; pageToken?: string },
    options?: CallOptions,
  ) => Promise<{ claims: Named[]; nextPageToken: string }>;
}

export function claimCalls<Claim extends Named>(
  client: ClaimsClient<Claim>,
  owner: string,
): ClaimCalls<Claim> {
  return {
    put: async (claims, options) => (await client.putClaims({ owner, claims }, options)).results,
    release: (names, options) => client.releaseClaims({ owner, names }, options),
    async *list(options) {
      for await (const page of pages(client.listClaims, { owner, pageSize: 1000 }, options)) {
        yield* page.claims;
      }
    },
  };
}

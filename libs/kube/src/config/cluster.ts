import type { CredentialSource } from "../credentials/credentials.ts";
import type { Identity } from "../options.ts";

/** Where a cluster is, and who we are to it. */
export interface Cluster {
  readonly server: URL;
  /** PEM. Without it, the system's authorities are trusted. */
  readonly ca?: string | undefined;
  readonly insecure?: boolean;
  readonly tlsServerName?: string | undefined;
  readonly proxy?: URL | undefined;
  readonly namespace: string;
  readonly credentials: CredentialSource;
  readonly impersonate?: Identity | undefined;
}

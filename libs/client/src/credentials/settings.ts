import { UsageError } from "@paddock/runtime/errors";
import {
  describeSettings,
  type Environment,
  type FlagValues,
  readSettings,
  setting,
  type Settings,
} from "@paddock/runtime/settings";
import type { CredentialOptions } from "../options.ts";

/** How a client, or a service that calls another, proves who it is and whom it has reached. */
export interface CredentialSettings {
  readonly tokenFile?: string;
  readonly tls?: boolean;
  readonly caFile?: string;
  readonly clientCertFile?: string;
  readonly clientKeyFile?: string;
  readonly tlsServerName?: string;
  readonly allowPlaintextToken?: boolean;
}

const FILE = { placeholder: "FILE" };

export const credentialSettings: Settings<CredentialSettings> = {
  tokenFile: setting.path("call with the token in this file, or else with $PADDOCK_TOKEN", FILE),
  tls: setting.flag("call over TLS; the next four imply it"),
  caFile: setting.path("trust these authorities to vouch for the server that is called", FILE),
  clientCertFile: setting.path("call with this client certificate", FILE),
  clientKeyFile: setting.path("the client certificate's private key", FILE),
  tlsServerName: setting.text("expect this name in the certificate of the server that is called", {
    placeholder: "NAME",
  }),
  allowPlaintextToken: setting.flag("send the token without TLS even off loopback, as in a mesh"),
};

export const CREDENTIAL_VARIABLES = [
  "PADDOCK_TOKEN",
  ...describeSettings(credentialSettings).map(({ variable }) => variable),
];

/** What the flags and variables say, as `connect` takes it. A flag beats any variable. */
export function readCredentials(flags: FlagValues, env: Environment): CredentialOptions {
  const token = flags.tokenFile === undefined ? env.PADDOCK_TOKEN : undefined;
  if (token && env.PADDOCK_TOKEN_FILE) {
    throw new UsageError("set PADDOCK_TOKEN or PADDOCK_TOKEN_FILE, not both");
  }
  return credentialsOf(readSettings(credentialSettings, flags, env), token);
}

/** `token` is used unless the settings name a token file. */
export function credentialsOf(
  settings: CredentialSettings,
  token?: CredentialOptions["token"],
): CredentialOptions {
  const { tokenFile, allowPlaintextToken } = settings;
  const tls = {
    caFile: settings.caFile,
    certFile: settings.clientCertFile,
    keyFile: settings.clientKeyFile,
    serverName: settings.tlsServerName,
  };
  return {
    token: tokenFile ? undefined : token || undefined,
    tokenFile,
    tls: Object.values(tls).some(Boolean) ? tls : (settings.tls ?? false),
    allowPlaintextToken,
  };
}

// Loaded for every command line, so it imports nothing heavy.
import {
  type CredentialSettings,
  credentialSettings,
  type ServiceName,
} from "@paddock/client/settings";
import { setting, type Settings } from "@paddock/runtime/settings";

/** What `paddock context set` takes as flags. */
export interface ContextSettings
  extends CredentialSettings, Readonly<Partial<Record<`${ServiceName}Server`, string>>> {
  readonly server?: string;
  readonly tokenCommand?: string;
  readonly kubeconfig?: string;
  readonly kubeContext?: string;
}

export interface SavedContext extends ContextSettings {
  readonly token?: string;
}

const serverOf = (name: ServiceName) =>
  setting.text(`where ${name} is, if it is elsewhere`, { placeholder: "ADDRESS" });

export const contextSettings: Settings<ContextSettings> = {
  server: setting.text("host:port, or a comma-separated list of replicas", {
    placeholder: "ADDRESS",
  }),
  leasingServer: serverOf("leasing"),
  maintenanceServer: serverOf("maintenance"),
  capacityServer: serverOf("capacity"),
  graphServer: serverOf("graph"),
  quotaServer: serverOf("quota"),
  ...credentialSettings,
  tokenFile: setting.path("call with the token in this file", { placeholder: "FILE" }),
  tokenCommand: setting.text("call with the token that this shell command prints", {
    placeholder: "COMMAND",
  }),
  kubeconfig: setting.path("call with this kubeconfig's token, or its plugin's", {
    placeholder: "FILE",
  }),
  kubeContext: setting.text("that kubeconfig's context (default: the one that is current now)", {
    placeholder: "NAME",
  }),
};

/** A context has at most one of these. */
export const TOKEN_SOURCES = ["token", "tokenFile", "tokenCommand", "kubeconfig"] as const;

import {
  type CredentialSettings,
  credentialSettings,
  type ServiceName,
} from "@paddock/client/settings";
import { type Setting, setting, type Settings } from "@paddock/runtime/settings";

/** The services that others call. */
export type NeighbourName = ServiceName;

export type LinkSettings = CredentialSettings & {
  readonly [Name in NeighbourName as `${Name}Server`]?: string;
};

/** Their variables, such as `PADDOCK_<SERVICE>_SERVER`, are the ones that clients read too. */
export const linkSettings: Settings<LinkSettings> = {
  leasingServer: serverOf("leasing"),
  capacityServer: serverOf("capacity"),
  quotaServer: serverOf("quota"),
  graphServer: serverOf("graph"),
  maintenanceServer: serverOf("maintenance"),
  ...credentialSettings,
};

function serverOf(name: NeighbourName): Setting<string | undefined> {
  return setting.text(`links to ${name} in another process; commas separate its replicas`, {
    placeholder: "ADDRESS",
  });
}

import { type Setting, setting } from "@paddock/runtime/settings";

/** The services that others call. */
export type NeighbourName = "leasing" | "capacity" | "quota" | "graph";

export type LinkSettings<Name extends NeighbourName> = {
  readonly [Each in Name as `${Each}Server`]?: string;
};

/** Its variable, `PADDOCK_<SERVICE>_SERVER`, is the one that clients read too. */
export function serverSetting(name: NeighbourName): Setting<string | undefined> {
  return setting.text(`links to a ${name} service in another process; commas separate replicas`, {
    placeholder: "ADDRESS",
  });
}

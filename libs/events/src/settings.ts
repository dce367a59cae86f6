// Loaded for every command line, so it imports nothing heavy.
import {
  describeSettings,
  type ProcessSettings,
  processSettings,
  type Settings,
} from "@paddock/runtime/settings";

export type NatsSettings = Pick<ProcessSettings, Extract<keyof ProcessSettings, `nats${string}`>>;

const { natsUrl, natsCredsFile, natsTokenFile, natsCaFile, natsCertFile, natsKeyFile } =
  processSettings;

/** Those of a service's settings that anyone who connects to NATS needs. */
export const natsSettings: Settings<NatsSettings> = {
  natsUrl,
  natsCredsFile,
  natsTokenFile,
  natsCaFile,
  natsCertFile,
  natsKeyFile,
};

export const NATS_VARIABLES = describeSettings(natsSettings).map(({ variable }) => variable);

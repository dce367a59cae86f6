import {
  describeSettings,
  processSettings,
  setting,
  type Settings,
} from "@paddock/runtime/settings";

export interface NatsSettings {
  readonly natsUrl?: string;
  readonly natsCredsFile?: string;
  readonly natsTokenFile?: string;
  readonly natsCaFile?: string;
  readonly natsCertFile?: string;
  readonly natsKeyFile?: string;
}

const FILE = { placeholder: "FILE" };

export const natsSettings: Settings<NatsSettings> = {
  natsUrl: processSettings.natsUrl,
  natsCredsFile: setting.path(
    "log in to NATS with this credentials file: a JWT and its seed",
    FILE,
  ),
  natsTokenFile: setting.path("log in to NATS with the token in this file", FILE),
  natsCaFile: setting.path("trust these authorities to vouch for NATS, and insist on TLS", FILE),
  natsCertFile: setting.path("show NATS this client certificate", FILE),
  natsKeyFile: setting.path("that certificate's private key", FILE),
};

export const NATS_VARIABLES = describeSettings(natsSettings).map(({ variable }) => variable);

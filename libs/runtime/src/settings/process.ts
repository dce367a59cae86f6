import { type AccessSettings, accessSettings } from "./access.ts";
import { type OverloadSettings, overloadSettings } from "./overload.ts";
import { builder, file, refuse, setting, type Settings } from "./setting.ts";

/** What every process has, whichever services it runs. Durations are in milliseconds. */
export interface ProcessSettings extends AccessSettings, OverloadSettings {
  readonly dataDir: string;
  readonly databaseUrl?: string;
  readonly natsUrl?: string;
  readonly natsCredsFile?: string;
  readonly natsTokenFile?: string;
  readonly natsCaFile?: string;
  readonly natsCertFile?: string;
  readonly natsKeyFile?: string;
  readonly portBase: number;
  readonly logLevel: "debug" | "info" | "warn" | "error" | "silent";
  readonly logFormat: "auto" | "text" | "json";
  readonly eventRetention: number;
  readonly eventLimit: number;
  readonly heartbeat: number;
  readonly shutdownTimeout: number;
}

// It may hold a password, so the error does not repeat it.
const postgresUrl = builder("URL", (text) =>
  /^postgres(ql)?:\/\//.test(text) ? text : refuse("must start with postgres:// or postgresql://"),
);

export const processSettings: Settings<ProcessSettings> = {
  dataDir: setting.path("where state is kept", { default: ".paddock", placeholder: "DIR" }),
  databaseUrl: postgresUrl("keep state in PostgreSQL, which replicas can share"),
  natsUrl: setting.text("publish events to this NATS server", { placeholder: "URL" }),
  natsCredsFile: file("log in to NATS with this credentials file: a JWT and its seed"),
  natsTokenFile: file("log in to NATS with the token in this file"),
  natsCaFile: file("trust these authorities to vouch for NATS, and insist on TLS"),
  natsCertFile: file("show NATS this client certificate"),
  natsKeyFile: file("that certificate's private key"),
  portBase: setting.integer("the first of the 20 ports to use", {
    default: 7400,
    min: 1,
    max: 65_535 - 19,
  }),
  logLevel: setting.choice("the least severe messages to log", {
    choices: ["debug", "info", "warn", "error", "silent"],
    default: "info",
  }),
  logFormat: setting.choice("auto is text on a terminal and JSON elsewhere", {
    choices: ["auto", "text", "json"],
    default: "auto",
  }),
  eventRetention: setting.duration("how long events are kept", { default: "24h" }),
  eventLimit: setting.integer("the most events that a service keeps", {
    default: 1_000_000,
    min: 1,
  }),
  heartbeat: setting.duration("how often a replica shows the others that it is alive", {
    default: "1s",
  }),
  shutdownTimeout: setting.duration("how long work in flight gets to finish at shutdown", {
    default: "10s",
  }),
  ...accessSettings,
  ...overloadSettings,
};

import type { TimeZone } from "../domain/calendar.ts";
import type { Delivery, Secret } from "../domain/config.ts";
import type { Schedule } from "../domain/schedules.ts";
import type { PluginReaders } from "./reader.ts";
import type { Setting } from "./setting.ts";
import {
  isHttpUrl,
  NOT_A_URL,
  readJsonTemplate,
  readLease,
  readTemplate,
  readTimeOfDay,
  readUrl,
  readWeekdays,
  readZone,
  unknownName,
} from "./values.ts";

const SLACK_API = "https://slack.com/api";

export const NOTIFIERS: PluginReaders<Delivery> = {
  mail: readMail,
  slack(config) {
    const key = config.keys(["hook", "channel", "message"], "warn");
    const hook = key("hook").required().secret();
    if (!isHttpUrl(hook.reveal())) key("hook").warn(`${NOT_A_URL}, so no message can be sent`);
    return {
      type: "slack",
      hook,
      channel: key("channel").required().text(),
      message: readTemplate(key("message").required()),
    };
  },
  slackThread(config) {
    const key = config.keys(
      ["token", "channel", "title", "message", "leaseName", "leaseNamespace", "period", "apiUrl"],
      "warn",
    );
    return {
      type: "slackThread",
      apiUrl: readUrl(key("apiUrl")) ?? SLACK_API,
      token: readHeaderValue(key("token")),
      channel: key("channel").required().text(),
      title: readTemplate(key("title").required()),
      message: readTemplate(key("message").required()),
      lease: readLease(key),
      periodMs: key("period").required().durationMs({ positive: true }) ?? 0,
    };
  },
  webhook: readWebhook,
};

function readMail(config: Setting): Delivery {
  const key = config.keys(
    ["address", "from", "to", "subject", "message", "auth", "identity", "user", "password"],
    "warn",
  );
  const [, bracketed, plain, digits] =
    /^(?:\[([\da-fA-F:.]+)\]|([\w.-]+)):(\d{1,5})$/.exec(key("address").required().text()) ?? [];
  const port = Number(digits);
  if (!(port >= 1 && port <= 65_535))
    key("address").error("must be a host and a port, as in mail.example.com:587");
  const to = key("to").required().items().map(readLine);
  if (to.length === 0) key("to").error("must not be empty");
  const login = {
    identity: key("identity").secret().reveal(),
    user: key("user").secret().reveal(),
    password: key("password").secret(),
  };
  return {
    type: "mail",
    host: bracketed ?? plain ?? "",
    port,
    from: readLine(key("from")),
    to,
    subject: readLine(key("subject")),
    message: readTemplate(key("message").required()),
    login: key("auth").boolean() ? login : undefined,
  };
}

function readLine(setting: Setting): string {
  const text = setting.required().text().trim();
  if (/[\r\n]/.test(text)) setting.error("must be one line");
  return text;
}

function readWebhook(config: Setting): Delivery {
  const key = config.keys(["url", "headers", "message", "body"], "refuse");
  const url = key("url").required().secret();
  if (!isHttpUrl(url.reveal())) key("url").error(NOT_A_URL);
  const headers = key("headers")
    .entries()
    .map(([name, value]) => {
      if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) value.error("is not the name of an HTTP header");
      return [name.toLowerCase(), readHeaderValue(value)] as const;
    });
  const [message, body] = [key("message"), key("body")];
  if (message.present && body.present)
    message.error("cannot be used with body, which is sent in its place");
  return {
    type: "webhook",
    url,
    headers: new Map(headers),
    message: message.present ? readTemplate(message) : undefined,
    body: body.present ? readJsonTemplate(body) : undefined,
  };
}

function readHeaderValue(setting: Setting): Secret {
  const secret = setting.required().secret();
  if (/[^ -~]/.test(secret.reveal().trim())) setting.error("must be one line of ASCII text");
  return secret;
}

export function readSchedule(schedule: Setting, zone: TimeZone): Schedule | undefined {
  const outer = schedule.required().keys(["type", "config"], "warn");
  const [type, config] = [outer("type").required(), outer("config")];
  if (!config.present) config.error("is required: write config: {} for the defaults");
  const name = type.text();
  switch (name.toLowerCase()) {
    case "periodic":
      return {
        type: "periodic",
        intervalMs: config.keys(["interval"], "warn")("interval").durationMs() ?? 3_600_000,
      };
    case "oneshot":
      return {
        type: "oneshot",
        delayMs: config.keys(["delay"], "warn")("delay").durationMs() ?? 60_000,
      };
    case "scheduled": {
      const key = config.keys(["instant", "weekdays", "timeZone"], "warn");
      return {
        type: "scheduled",
        sinceMidnightMs: readTimeOfDay(key("instant")) ?? 0,
        weekdays: readWeekdays(key("weekdays")),
        zone: readZone(key("timeZone"), zone),
      };
    }
    default:
      return type.error(
        unknownName(type, name, "a type of schedule", ["periodic", "scheduled", "oneshot"]),
      );
  }
}

import { type LinkSettings, linkSettings } from "@paddock/links/settings";
import { setting, type Settings } from "@paddock/runtime/settings";

export interface ConsoleSettings extends LinkSettings {
  readonly consoleTraceLink?: string;
  readonly consoleTraceBuffer?: string;
}

export const consoleSettings: Settings<ConsoleSettings> = {
  ...linkSettings,
  consoleTraceLink: setting.text(
    "links to a trace in your own viewer; {traceId} stands for its id",
    {
      placeholder: "URL",
    },
  ),
  consoleTraceBuffer: setting.text("draws traces from a sandbox's receiver at this address", {
    placeholder: "URL",
  }),
};

import { kubeSettings } from "@paddock/kube/settings";
import { linkSettings } from "@paddock/links/settings";
import {
  accessSettings,
  describeSettings,
  processSettings,
  type SettingDescription,
} from "@paddock/runtime/settings";
import type { Command, Option } from "commander";
import { settingOption } from "../shared/options.ts";
import { SERVICES } from "./services.ts";

const SHARED = { ...processSettings, ...kubeSettings, ...linkSettings };

/** Adds the flags that services share, but for those in `except`, and each service's own. */
export function addServiceFlags(command: Command, except: readonly string[] = []): Command {
  for (const setting of describeSettings(SHARED)) {
    if (except.includes(setting.key)) continue;
    const option = optionFor(setting);
    if (setting.key in accessSettings) option.helpGroup("Who may call:");
    if (setting.key in linkSettings) option.helpGroup("Calling other services:");
    command.addOption(option);
  }
  for (const { name, settings } of SERVICES) {
    for (const setting of describeSettings(settings)) {
      if (setting.key in SHARED) continue;
      command.addOption(optionFor(setting).helpGroup(`Options for ${name}:`));
    }
  }
  return command;
}

// Commander is told of neither default nor variable: the runtime alone ranks them.
function optionFor(setting: SettingDescription): Option {
  const fallback = setting.default === undefined ? "" : `default: ${setting.default}, `;
  return settingOption(setting, `${fallback}env: ${setting.variable}`);
}

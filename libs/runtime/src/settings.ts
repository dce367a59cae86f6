export { type AccessSettings, accessSettings } from "./settings/access.ts";
export { type ProcessSettings, processSettings } from "./settings/process.ts";
export {
  describeSettings,
  type Environment,
  type FlagValues,
  readSettings,
  type Setting,
  setting,
  type SettingDescription,
  type Settings,
} from "./settings/setting.ts";

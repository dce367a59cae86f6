import { parse, SemVer } from "semver";
import { valueAt } from "./node.ts";
import { type Rule, undecided, verdict } from "./verdict.ts";

const FLOOR = new SemVer("0.1.0");
const MOST_REMEMBERED = 1000;

export function clusterSemver(key: string, profileScoped: boolean): Rule {
  // Every node's check reads the same few versions.
  const versions = new Map<string, SemVer | null>();

  function versionOf(text: string): SemVer | null {
    let version = versions.get(text);
    if (version === undefined) {
      if (versions.size >= MOST_REMEMBERED) versions.clear();
      // The library would also take a leading "v".
      versions.set(text, (version = /^\d/.test(text) ? parse(text) : null));
    }
    return version;
  }

  return {
    evaluate({ node, profile, fleet }) {
      const text = valueAt(node.labels, key);
      if (text === undefined) return undecided(`label ${key} not present`);
      const own = versionOf(text);
      if (!own)
        return undecided(`label ${key} is ${JSON.stringify(text)}, not a version like 1.2.3`);
      let max = FLOOR;
      for (const value of fleet.labelValues(key, profileScoped ? profile : undefined)) {
        const version = versionOf(value);
        if (version && version.compare(max) > 0) max = version;
      }
      const passed = own.compare(max) < 0;
      const reason = passed
        ? `${key} ${text} is below ${max.raw}`
        : `no node has a higher ${key} than ${text}`;
      return verdict(passed, reason, { own: text, max: max.raw });
    },
  };
}

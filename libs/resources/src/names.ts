import { pastLimit } from "@paddock/runtime/limits";

const SUBDOMAIN_CHARACTERS = /^[a-z0-9.-]+$/;
const EMPTY_OR_DASHED_PART = /^[.-]|[.-]$|\.[.-]|-\./;
const DNS_LABEL = /^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$/;
const LABEL_TEXT = /^[A-Za-z0-9](?:[A-Za-z0-9_.-]*[A-Za-z0-9])?$/;

export const LONGEST_SUBDOMAIN = 253;
export const LONGEST_LABEL = 63;

// A problem is worded to follow the name of what was checked, and never repeats the text.

/** Why `name` is not a DNS-1123 subdomain, the form of most Kubernetes names. */
export function subdomainProblem(name: string): string | undefined {
  if (name === "") return "must not be empty";
  if (name.length > LONGEST_SUBDOMAIN) return tooLong(name, LONGEST_SUBDOMAIN);
  if (!SUBDOMAIN_CHARACTERS.test(name)) {
    return 'must hold only lower-case letters, digits, "-" and "."';
  }
  if (EMPTY_OR_DASHED_PART.test(name)) {
    return 'must have a letter or digit at its start, at its end and on both sides of each "."';
  }
  return undefined;
}

/** Why `name` is not a DNS-1123 label, the form of a namespace's name. */
export function dnsLabelProblem(name: string): string | undefined {
  if (name === "") return "must not be empty";
  if (name.length > LONGEST_LABEL) return tooLong(name, LONGEST_LABEL);
  if (!DNS_LABEL.test(name)) {
    return 'must hold only lower-case letters, digits and "-", and start and end with a letter or digit';
  }
  return undefined;
}

/** Why `key` is not a label key: a name with an optional prefix, as in `example.com/zone`. */
export function labelKeyProblem(key: string): string | undefined {
  const slash = key.indexOf("/");
  if (slash === -1) return labelTextProblem(key);
  const prefixProblem = subdomainProblem(key.slice(0, slash));
  if (prefixProblem) return `has a prefix that ${prefixProblem}`;
  const nameProblem = labelTextProblem(key.slice(slash + 1));
  return nameProblem && `has a name after its "/" that ${nameProblem}`;
}

/** Why `value` is not a label value. The empty value is one. */
export function labelValueProblem(value: string): string | undefined {
  return value === "" ? undefined : labelTextProblem(value);
}

function labelTextProblem(text: string): string | undefined {
  if (text === "") return "must not be empty";
  if (text.length > LONGEST_LABEL) return tooLong(text, LONGEST_LABEL);
  if (!LABEL_TEXT.test(text)) {
    return 'must hold only letters, digits, "-", "_" and ".", and start and end with a letter or digit';
  }
  return undefined;
}

function tooLong({ length }: string, longest: number): string {
  return pastLimit(length, longest, "characters");
}

/**
 * A corrected wrong result is no break, but a release's folder never changes. So each finding that
 * a correction causes is listed here, with the reason why the release was wrong.
 */
const CORRECTIONS: readonly { readonly finding: RegExp; readonly why: string }[] = [];

export function unexcused(findings: readonly string[]): string[] {
  return findings.filter((line) => !CORRECTIONS.some(({ finding }) => finding.test(line)));
}

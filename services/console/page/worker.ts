interface Policy {
  createScriptURL(name: string): string;
}

// The Content-Security-Policy lets nothing but this policy name a script.
declare const trustedTypes: { createPolicy(name: string, rules: Policy): Policy } | undefined;
const rules: Policy = {
  createScriptURL: (name) => `/assets/${encodeURIComponent(name)}.worker.js`,
};
const policy =
  typeof trustedTypes === "undefined" ? rules : trustedTypes.createPolicy("worker", rules);

/** Starts the file `<name>.worker.ts`, wherever it is among the page's sources. */
export function startWorker(name: string): Worker {
  return new Worker(policy.createScriptURL(name), { type: "module" });
}

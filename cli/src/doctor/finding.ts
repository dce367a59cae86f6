export type Finding = { readonly check: string; readonly detail: string } & (
  { readonly status: "ok" } | { readonly status: "warning" | "failed"; readonly fix: string }
);

import { Page } from "../../ui/index.ts";

export function LeasesView() {
  return <Page title="Leases" />;
}

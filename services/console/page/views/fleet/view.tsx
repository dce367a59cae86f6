import { Page } from "../../ui/index.ts";

export function FleetView() {
  return <Page title="Fleet" />;
}

import { Page } from "../../ui/index.ts";

export function CapacityView() {
  return <Page title="Capacity" />;
}

import { Page } from "../../ui/index.ts";

export function MaintenanceView() {
  return <Page title="Maintenance" />;
}

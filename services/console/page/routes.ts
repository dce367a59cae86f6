import type { FunctionComponent } from "preact";
import type { IconName } from "./ui/icon.tsx";
import { CapacityView } from "./views/capacity/view.tsx";
import { EventsView } from "./views/events/view.tsx";
import { FleetView } from "./views/fleet/view.tsx";
import { GraphsView } from "./views/graphs/view.tsx";
import { LeasesView } from "./views/leases/view.tsx";
import { MaintenanceView } from "./views/maintenance/view.tsx";
import { QuotaView } from "./views/quota/view.tsx";

interface ViewEntry {
  /** The first segment of its URLs. The view reads the rest itself. */
  readonly name: IconName;
  readonly title: string;
  readonly View: FunctionComponent;
}

export const VIEWS: readonly ViewEntry[] = [
  { name: "fleet", title: "Fleet", View: FleetView },
  { name: "leases", title: "Leases", View: LeasesView },
  { name: "maintenance", title: "Maintenance", View: MaintenanceView },
  { name: "capacity", title: "Capacity", View: CapacityView },
  { name: "graphs", title: "Graphs", View: GraphsView },
  { name: "quota", title: "Quota", View: QuotaView },
  { name: "events", title: "Events", View: EventsView },
];

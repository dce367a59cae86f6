/** The services that have events. Apart from their sources, which are too heavy for `--help`. */
export const EVENT_SERVICES = ["leasing", "maintenance", "capacity", "graph", "quota"] as const;

export type EventService = (typeof EVENT_SERVICES)[number];

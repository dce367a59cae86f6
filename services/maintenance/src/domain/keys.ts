// The labels and annotations that the service reads and writes on a Node.

export const PROFILE_LABEL = "cloud.sap/maintenance-profile";
export const STATE_LABEL = "cloud.sap/maintenance-state";
export const LOG_DETAILS_LABEL = "cloud.sap/maintenance-log-details";
export const DATA_ANNOTATION = "cloud.sap/maintenance-data";

// Upstream refuses a field that it does not know in its annotation, so ours are apart from it.

/** For whom Paddock cordoned the node. The cordon is lifted with the last of them. */
export const CORDON_ANNOTATION = "paddock.dev/cordoned-for";
/** Where each unfinished trigger chain stands. */
export const PROGRESS_ANNOTATION = "paddock.dev/maintenance-progress";
/** Changed only to move the Node's resourceVersion, when a slot is freed with nothing to undo. */
export const FENCE_ANNOTATION = "paddock.dev/maintenance-fence";

/** Under which the API server records our writes to a Node, apart from other services'. */
export const FIELD_MANAGER = "paddock-maintenance";

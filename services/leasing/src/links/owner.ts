/** Under which leasing keeps its claims. It releases any of this owner's that it does not know. */
export const OWNER = "paddock-leasing";

// Free of I/O, so that a service's domain can be written against it.
export { Groups } from "./groups.ts";
export { merge } from "./merge.ts";
export { byText, SortedList } from "./sorted-list.ts";
export { Memory, type Table } from "./tables.ts";

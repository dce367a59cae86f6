export { deleteBudget, listBudgets, setBudget } from "./budgets.ts";
export { explain } from "./explain.ts";
export { history, list, status } from "./reports.ts";
export { attach, complete, request } from "./requests.ts";
export { approve, cancel, freeze, pause, resume } from "./steering.ts";

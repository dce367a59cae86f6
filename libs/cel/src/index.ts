export { CelError, CelTimeout, compileCondition, type Condition } from "./condition.ts";

export { CelError, compileCondition, type Condition } from "./condition.ts";

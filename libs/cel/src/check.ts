import type { CelEnv, parse } from "@bufbuild/cel";
import { DEEPEST_CONDITION_LOOPS } from "@paddock/runtime/limits";

type Expr = ReturnType<typeof parse>["expr"];

const TYPE_NAMES = "bool bytes double int list map null_type string type uint google".split(" ");

/** The evaluator finds these faults only on reaching them, which may be long after a request. */
export function staticProblem(
  root: Expr,
  env: CelEnv,
  variables: readonly string[],
): string | undefined {
  const pending = [{ expr: root as Expr | undefined, names: variables, loops: 0 }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { expr, names, loops } = next;
    const kind = expr?.exprKind;
    const visit = (parts: (Expr | undefined)[], scope = { names, loops }): void => {
      for (const part of parts) pending.push({ expr: part, ...scope });
    };
    switch (kind?.case) {
      case "identExpr": {
        const { name } = kind.value;
        if (names.includes(name) || TYPE_NAMES.includes(name)) break;
        return `"${name}" is not defined: use ${variables.join(" or ")}`;
      }
      case "selectExpr":
        visit([kind.value.operand]);
        break;
      case "callExpr": {
        const { function: name, target, args } = kind.value;
        const prefix = target?.exprKind.case === "identExpr" ? target.exprKind.value.name : "";
        const qualified = env.funcs.find(`${prefix}.${name}`) !== undefined;
        // Operators have names like `_&&_` and `@in`.
        if (/^[a-z]/i.test(name) && name !== "dyn" && !qualified && !env.funcs.find(name)) {
          return `there is no function "${name}"`;
        }
        visit(qualified ? args : [target, ...args]);
        break;
      }
      case "listExpr":
        visit(kind.value.elements);
        break;
      case "structExpr":
        for (const { keyKind, value } of kind.value.entries) {
          visit([keyKind.case === "mapKey" ? keyKind.value : undefined, value]);
        }
        break;
      case "comprehensionExpr": {
        if (loops === DEEPEST_CONDITION_LOOPS)
          return `its loops may nest only ${DEEPEST_CONDITION_LOOPS} deep`;
        const { iterRange, iterVar, accuVar, loopCondition, loopStep } = kind.value;
        visit([iterRange]);
        visit([loopCondition, loopStep], { names: [...names, iterVar, accuVar], loops: loops + 1 });
        break;
      }
      default:
    }
  }
  return undefined;
}

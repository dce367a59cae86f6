// The SDK as the compiler sees it. Types are followed by their structure, so one that is not exported
// can be renamed freely. Assignability would not do: it lets an optional key go unnoticed.
import {
  API,
  type Checker,
  ModifierFlags,
  SignatureKind,
  type Symbol,
  SymbolFlags,
  type Type,
  TypeFlags,
} from "typescript/sync";
import type { Surface } from "./surface.ts";

/** A program gives arguments and gets results. In its callbacks, it is the other way round. */
type Flow = "given" | "got";

interface Place {
  readonly subject: string;
  readonly flow: Flow;
  /** The types that are being spelled out on the way here, since one may hold itself. */
  readonly within: readonly number[];
}

const GENERATED = "/libs/api/src/generated/";
const HIDDEN = ModifierFlags.Private | ModifierFlags.Protected;

/** `entries` has the path of each module, by the name that a program imports. */
export function addSdk(surface: Surface, tsconfig: string, entries: Record<string, string>): void {
  const api = new API();
  try {
    const { checker } = api.createSnapshot({ openProjects: [tsconfig] }).getProjects()[0]!;
    const exported = Object.entries(entries).flatMap(([module, path]) =>
      checker.getExportsOfModule(checker.getSymbolOfSourceFile(path)!).map((symbol) => ({
        name: `${module}:${symbol.name}`,
        symbol: symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol,
      })),
    );
    new Walk(surface, checker, exported).run();
  } finally {
    api.close();
  }
}

class Walk {
  readonly #surface: Surface;
  readonly #checker: Checker;
  readonly #exported: readonly { name: string; symbol: Symbol }[];
  readonly #names: ReadonlyMap<Symbol | undefined, string>;
  readonly #spelled = new Set<string>();

  constructor(surface: Surface, checker: Checker, exported: { name: string; symbol: Symbol }[]) {
    this.#surface = surface;
    this.#checker = checker;
    this.#exported = exported;
    const types = exported.filter(({ symbol }) => symbol.flags & SymbolFlags.Type);
    this.#names = new Map(types.map(({ name, symbol }) => [symbol, name]));
  }

  run(): void {
    for (const { name, symbol } of this.#exported) {
      if (symbol.flags & SymbolFlags.Type) this.#surface.add(`sdk type ${name}`);
      if (!(symbol.flags & SymbolFlags.Value) || isGenerated(symbol)) continue;
      const place = { subject: `sdk ${name}`, flow: "got", within: [] } as const;
      const type = this.#checker.getTypeOfSymbol(symbol);
      if (symbol.flags & SymbolFlags.Class) this.#members(type, place);
      else this.#value(type, place);
    }
    for (const [symbol, name] of this.#names) {
      if (!this.#spelled.has(`sdk given ${name}`)) this.#spell(symbol!, "got");
    }
  }

  /** An exported type is spelled out once for each way in which it flows. */
  #spell(symbol: Symbol, asked: Flow): void {
    // A program does not write an instance or a whole message: it passes on one that it got.
    const flow = symbol.flags & SymbolFlags.Class || isGenerated(symbol) ? "got" : asked;
    const subject = `sdk ${flow} ${this.#names.get(symbol)}`;
    if (this.#spelled.has(subject)) return;
    this.#spelled.add(subject);
    const type = this.#checker.getDeclaredTypeOfSymbol(symbol);
    const place = { subject, flow, within: [] };
    if (type.isObjectType() && !isForeign(type)) this.#members(type, place);
    else this.#value(type, place);
  }

  #value(type: Type, place: Place): void {
    const options = type.isUnionType() ? type.getTypes() : [type];
    const objects = options.filter((option) => option.isObjectType());
    this.#surface.add(place.subject);
    for (const option of options) {
      const tag = objects.length > 1 && option.isObjectType() ? this.#tagOf(option) : "";
      const text = this.#describe(option, { ...place, subject: place.subject + tag }) + tag;
      if (place.flow === "given") this.#surface.add(place.subject, `takes ${text}`);
      // A list of words may grow, as an enum may. A result of another kind would surprise.
      else if (option.isStringLiteralType()) this.#surface.add(place.subject, `may be ${text}`);
      else if (text !== "void") this.#surface.add(place.subject, `needs readers of ${text}`);
    }
  }

  /** Gives a name for one member of a union, and adds whatever it holds. */
  #describe(type: Type, place: Place): string {
    if (type.flags & (TypeFlags.Any | TypeFlags.Unknown)) return "anything";
    if (type.flags & TypeFlags.BooleanLiteral) return "boolean";
    if (type.isTypeParameter()) {
      const bound = this.#checker.getConstraintOfTypeParameter(type);
      if (bound) this.#value(bound, { ...place, subject: `${place.subject}<bound>` });
      return "a type parameter";
    }
    if (!type.isObjectType() && !type.isIntersectionType()) return this.#checker.typeToString(type);

    const known = [type.getAliasSymbol(), type.getSymbol()].find((one) => this.#names.has(one));
    if (known || isForeign(type)) {
      if (known) this.#spell(known, place.flow);
      for (const [at, held] of this.#argumentsOf(type).entries()) {
        this.#value(held, { ...place, subject: `${place.subject}<${at + 1}>` });
      }
      return known ? this.#names.get(known)! : (type.getSymbol()?.name ?? "a tuple");
    }
    if (!place.within.includes(type.id)) {
      this.#members(type, { ...place, within: [...place.within, type.id] });
    }
    return "an object";
  }

  #members(type: Type, place: Place): void {
    const { subject, flow } = place;
    this.#surface.add(subject);
    for (const member of type.getProperties().filter((one) => isPublic(one, this.#checker))) {
      const name = member.name.replace(/^__@(\w+)@\d+$/, "[$1]");
      const optional = Boolean(member.flags & SymbolFlags.Optional);
      const value = this.#checker.getTypeOfSymbol(member);
      // buf holds the protos. The exported messages show how they are turned into types.
      const isField = isGenerated(member) && value.getCallSignatures().length === 0;
      if (isField && !this.#names.has(type.getSymbol())) {
        this.#surface.add(subject, `has ${name}${optional && flow === "given" ? "?" : ""}`);
        continue;
      }
      if (flow === "given" && !optional) this.#surface.add(subject, `needs ${name}`);
      this.#value(value, { ...place, subject: `${subject}.${name}` });
    }
    for (const { valueType } of type.getIndexInfos()) {
      this.#value(valueType, { ...place, subject: `${subject}.*` });
    }
    this.#signatures(type, SignatureKind.Call, place);
    this.#signatures(type, SignatureKind.Construct, { ...place, subject: `${subject}.new` });
  }

  #signatures(type: Type, kind: SignatureKind, place: Place): void {
    const flow = place.flow === "got" ? "given" : "got";
    for (const [overload, signature] of this.#checker.getSignaturesOfType(type, kind).entries()) {
      const subject = place.subject + "'".repeat(overload);
      const parameters = signature.getParameters();
      for (const [at, parameter] of parameters.entries()) {
        const node = parameter.valueDeclaration?.resolve();
        const optional = !node || node.dotDotDotToken || this.#checker.isOptionalParameter(node);
        if (flow === "given" && !optional) this.#surface.add(subject, `needs argument ${at + 1}`);
        const argument = { ...place, subject: `${subject}(${at + 1})`, flow } as const;
        this.#value(this.#checker.getTypeOfSymbol(parameter), argument);
      }
      this.#value(signature.getReturnType(), { ...place, subject: `${subject}()` });
    }
  }

  #argumentsOf(type: Type): readonly Type[] {
    if (this.#names.has(type.getAliasSymbol())) return type.getAliasTypeArguments();
    return type.isTypeReference() ? this.#checker.getTypeArguments(type) : [];
  }

  /** Tells the objects of one union apart, as in `<kind="pod">`. */
  #tagOf(type: Type): string {
    if (isForeign(type)) return "";
    for (const member of type.getProperties()) {
      const value = this.#checker.getTypeOfSymbol(member);
      if (value.isLiteralType()) return `<${member.name}=${JSON.stringify(value.value)}>`;
    }
    return "";
  }
}

const pathOf = (symbol: Symbol | undefined): string => symbol?.declarations[0]?.path ?? "";
const isGenerated = (symbol: Symbol): boolean => pathOf(symbol).includes(GENERATED);
const isOurs = (symbol: Symbol | undefined): boolean => !pathOf(symbol).includes("/node_modules/");

/** Such as Promise or Array. What Record or Partial makes of our types is ours. */
function isForeign(type: Type): boolean {
  return type.isTupleType() || (!type.isMappedType() && !isOurs(type.getSymbol()));
}

function isPublic(member: Symbol, checker: Checker): boolean {
  if (member.name === "prototype" || /^(__)?#/.test(member.name) || !isOurs(member)) return false;
  if (isGenerated(member)) return true;
  if (member.getJsDocTags(checker).some(({ name }) => name === "internal")) return false;
  return !((member.valueDeclaration?.resolve()?.modifierFlags ?? 0) & HIDDEN);
}

import fc from "fast-check";

type Text = fc.Arbitrary<string>;

const one = fc.constantFrom<string[]>;
const words = (text: string): Text => one(...text.split(" "));

/** A tagged template whose holes are drawn. */
function text(fixed: TemplateStringsArray, ...holes: Text[]): Text {
  return fc.tuple(...holes).map((drawn) => String.raw({ raw: fixed }, ...drawn));
}

/** Templates that use the whole grammar. They are mostly well typed, so that most get to run. */
export function templates(): Text {
  const { body } = fc.letrec<Record<string, string>>((tie) => {
    const either = (...choices: Text[]) => fc.oneof({ maxDepth: 3 }, ...choices);
    const [string, int, list, any, inner] = [
      tie("string"),
      tie("int"),
      tie("list"),
      tie("any"),
      tie("body"),
    ];
    const verb = fc.stringMatching(/^%[-+0 ]?[1-9]?(\.[0-3])?[vsdqfge]$/);
    return {
      string: either(
        words(String.raw`$.State $.Node.Name $.Node.Labels.zone $s "" "a<é\n" ` + "`%`"),
        text`(${words("print println html js urlquery")} ${any} ${any})`,
        text`(printf "${verb}${verb}" ${any} ${any})`,
        text`(${any} | printf "${verb}")`,
        text`(printf "${words("%x %X %#x %4x")}" ${fc.oneof(string, int)})`,
        text`(index ${list} ${int})`,
      ),
      int: either(words("0 1 2 -1 0x2 'a'"), text`(len ${string})`, text`(len ${list})`),
      list: either(one("$.Node.Finalizers"), text`(slice ${list} ${words("0 1 3")})`),
      any: either(
        words("true 0 1.5 1e21 $.InMaintenance $.Node.Labels $.Node.Annotations"),
        string,
        int,
        list,
        text`(${words("and or")} ${any} ${any})`,
        text`(not ${any})`,
        text`(${words("eq ne lt le gt ge")} ${string} ${string})`,
      ),
      statement: either(
        one("a", " \n ", "}}", "{{/* c */}}", "{{ $s }}"),
        text`{{${one("", "- ")}${any}${one("", " -")}}}`,
        text`{{ $s ${words("= :=")} ${string} }}`,
        text`{{ ${words("if with")} ${any} }}${inner}{{ else }}${inner}{{ end }}`,
        text`{{ if ${any} }}${inner}{{ else if ${any} }}${inner}{{ end }}`,
        text`{{ range $i, $s := ${list} }}${inner}{{ $i }}{{ ${words(". break continue")} }}x{{ end }}`,
        text`{{ template "t" ${any} }}`,
      ),
      body: fc.array(tie("statement"), { maxLength: 3 }).map((all) => all.join("")),
    };
  });
  return text`{{ define "t" }}<{{ . }}>{{ end }}{{ $s := "s" }}${body ?? one("")}`;
}

import { expect, test } from "vitest";
import { formatData, parseData, stampAt } from "./annotation.ts";

const TIME = "2023-01-05T10:00:00Z";
const NEVER = "0001-01-01T00:00:00Z";
const V2 = `{"Profiles":{"p":{"Transition":"${TIME}","Current":"in-maintenance","Previous":"maintenance-required"}},"Notifications":{"n":"${NEVER}"}}`;
const EMPTY = '{"Profiles":{},"Notifications":{}}';

function rewritten(text: string): string {
  const data = parseData(text);
  return typeof data === "string" ? `corrupt: ${data}` : formatData(data);
}

const precise = V2.replace(TIME, "2023-01-05T11:00:00.123456789+01:00");

test.each([
  { rule: "V2 is kept as it is", text: V2, want: V2 },
  { rule: "nanoseconds and an offset survive", text: precise, want: precise },
  {
    rule: "fields are read in any case",
    text: V2.replace("Current", "cURRENT").replace("Profiles", "profiles"),
    want: V2,
  },
  { rule: "maps may be null", text: '{"Profiles":null,"Notifications":null}', want: EMPTY },
  { rule: "a record may be null", text: '{"Profiles":{"p":null}}', want: EMPTY },
  { rule: "no text is no data", text: "", want: EMPTY },
  {
    rule: "v1 is migrated",
    text: `{"LastTransition":"${TIME}","LastNotificationTimes":{"n":"${NEVER}"},"ProfileStates":{"p":"in-maintenance"},"PreviousStates":{"p":"maintenance-required"}}`,
    want: V2,
  },
  {
    rule: "v1 with no previous state has entered",
    text: '{"ProfileStates":{"p":"operational"},"PreviousStates":null}',
    want: `{"Profiles":{"p":{"Transition":"${NEVER}","Current":"operational","Previous":"operational"}},"Notifications":{}}`,
  },
  {
    rule: "keys are sorted as text, whatever they are",
    text: `{"Notifications":{"__proto__":"${TIME}","9":"${TIME}","10":"${TIME}"}}`,
    want: `{"Profiles":{},"Notifications":{"10":"${TIME}","9":"${TIME}","__proto__":"${TIME}"}}`,
  },
])("$rule", ({ text, want }) => {
  expect(rewritten(text)).toBe(want);
});

test.each([
  ["{", "it is not JSON"],
  ["[]", "it is not an object"],
  ['{"LastProfile":"p"}', 'it has the unknown field "LastProfile"'],
  ['{"Profiles":{},"ProfileStates":{}}', 'it has the unknown field "Profiles"'],
  [V2.replace('"Current"', '"Slot":1,"Current"'), 'profile "p" has the unknown field "Slot"'],
  [V2.replace("in-maintenance", "broken"), 'profile "p" has the unknown state "broken"'],
  [
    V2.replace("01-05", "02-30"),
    'profile "p" has "2023-02-30T10:00:00Z", which is not an RFC 3339 time',
  ],
  ['{"Notifications":{"n":5}}', "Notifications has 5, which is not an RFC 3339 time"],
])("%s is corrupt", (text, why) => {
  expect(rewritten(text)).toBe(`corrupt: ${why}`);
});

test("times are written as Go writes them", () => {
  const texts = [0, 120, 10_000].map((ms) => stampAt(Date.parse(TIME) + ms).text);
  expect(texts).toEqual([TIME, "2023-01-05T10:00:00.12Z", "2023-01-05T10:00:10Z"]);
});

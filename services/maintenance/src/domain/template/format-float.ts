/** Go's `%e`, `%f` and `%g`. With no precision, `%g` gives the fewest digits that read back. */
export function formatFloat(value: number, verb = "g", precision?: number): string {
  if (Number.isNaN(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "+Inf" : "-Inf";
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  const size = Math.abs(value);
  if (verb === "f") return sign + fixed(size, precision ?? 6);
  if (verb === "e") return sign + scientific(size, precision ?? 6);

  const digits = precision === undefined ? undefined : Math.max(precision, 1);
  // Seventeen digits tell any two numbers apart.
  const rounded =
    digits === undefined || digits >= 17 ? size : Number(scientific(size, digits - 1));
  const shortest = rounded.toExponential();
  const exponent = Number(shortest.split("e")[1]);
  const plain = exponent >= -4 && exponent < (digits ?? 6);
  return sign + (plain ? String(rounded) : twoDigitExponent(shortest));
}

function fixed(size: number, places: number): string {
  return withPoint(String(scaled(size, places)).padStart(places + 1, "0"), places);
}

function scientific(size: number, places: number): string {
  const exponent = Number(size.toExponential().split("e")[1]);
  const digits = String(scaled(size, places - exponent)).padStart(places + 1, "0");
  // Rounding 9.99 up gains a digit.
  const power = exponent + digits.length - (places + 1);
  const mantissa = withPoint(digits.slice(0, places + 1), places);
  return twoDigitExponent(`${mantissa}e${power < 0 ? "" : "+"}${power}`);
}

/** `size` times ten to that power, exactly, with a tie rounded to even. `toFixed` rounds it up. */
function scaled(size: number, power: number): bigint {
  let whole = size;
  let divisor = 1n;
  for (; !Number.isInteger(whole); whole *= 2 ** 64) divisor <<= 64n;
  let dividend = BigInt(whole);
  if (power < 0) divisor *= 10n ** BigInt(-power);
  else dividend *= 10n ** BigInt(power);
  const quotient = dividend / divisor;
  return 2n * (dividend % divisor) + (quotient % 2n) > divisor ? quotient + 1n : quotient;
}

function withPoint(digits: string, places: number): string {
  return places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
}

function twoDigitExponent(text: string): string {
  return text.replace(/(?<=e[+-])(?=\d$)/, "0");
}
